argoCd: v3.5.1
scenario: f22fa90d364eb26b
applications:
  ssa-refuses-unknown-field:
    sync: refused
objects:
  Deployment ssa-refuses-unknown-field/web: untouched
  Namespace ssa-refuses-unknown-field: untouched
byHand:
  applications:
    ssa-refuses-unknown-field:
      sync: refused
  objects:
    Deployment ssa-refuses-unknown-field/web: untouched
    Namespace ssa-refuses-unknown-field: untouched
