argoCd: v3.5.1
scenario: bddfc89cd4e45dc1
applications:
  recursion-is-turned-off:
    sync: succeeded
objects:
  ConfigMap recursion-is-turned-off/settings: untouched
  Namespace recursion-is-turned-off: untouched
  PersistentVolumeClaim recursion-is-turned-off/data: deleted
