argoCd: v3.5.1
scenario: 75783abb4b74beab
applications:
  ssa-refuses-repeated-env:
    sync: refused
objects:
  Deployment ssa-refuses-repeated-env/web: untouched
  Namespace ssa-refuses-repeated-env: untouched
byHand:
  applications:
    ssa-refuses-repeated-env:
      sync: refused
  objects:
    Deployment ssa-refuses-repeated-env/web: untouched
    Namespace ssa-refuses-repeated-env: untouched
