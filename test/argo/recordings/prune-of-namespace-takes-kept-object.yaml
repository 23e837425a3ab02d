argoCd: v3.5.1
scenario: 1205a9998b111c34
applications:
  prune-of-namespace-takes-kept-object:
    sync: succeeded
objects:
  ConfigMap prune-of-namespace-takes-kept-object/stays: untouched
  Namespace prune-of-namespace-takes-kept-object: untouched
  Namespace prune-of-namespace-takes-kept-object-b: deleted
  PersistentVolumeClaim prune-of-namespace-takes-kept-object-b/data: deleted
