argoCd: v3.5.1
scenario: 549e2d3a694ddad2
applications:
  prune-of-extraneous-waits:
    sync: none
objects:
  ConfigMap prune-of-extraneous-waits/stays: untouched
  Namespace prune-of-extraneous-waits: untouched
  Service prune-of-extraneous-waits/web: untouched
byHand:
  applications:
    prune-of-extraneous-waits:
      sync: succeeded
  objects:
    ConfigMap prune-of-extraneous-waits/stays: untouched
    Namespace prune-of-extraneous-waits: untouched
    Service prune-of-extraneous-waits/web: deleted
