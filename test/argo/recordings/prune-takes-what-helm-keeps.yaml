argoCd: v3.5.1
scenario: 7c0945254f0265d2
applications:
  prune-takes-what-helm-keeps:
    sync: succeeded
objects:
  ConfigMap prune-takes-what-helm-keeps/stays: untouched
  Namespace prune-takes-what-helm-keeps: untouched
  PersistentVolumeClaim prune-takes-what-helm-keeps/data: deleted
