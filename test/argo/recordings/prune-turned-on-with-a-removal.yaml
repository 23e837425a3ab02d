argoCd: v3.5.1
scenario: cc43070724445bfe
applications:
  prune-turned-on-with-a-removal:
    sync: succeeded
objects:
  ConfigMap prune-turned-on-with-a-removal/stays: untouched
  Deployment prune-turned-on-with-a-removal/web: deleted
  Namespace prune-turned-on-with-a-removal: untouched
