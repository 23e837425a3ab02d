argoCd: v3.5.1
scenario: e61b39ef0c9b341c
applications:
  destination-moves-to-new-namespace:
    sync: succeeded
objects:
  ConfigMap destination-moves-to-new-namespace-a/settings: deleted
  ConfigMap destination-moves-to-new-namespace-b/settings: created
  Namespace destination-moves-to-new-namespace: untouched
  Namespace destination-moves-to-new-namespace-a: untouched
  Namespace destination-moves-to-new-namespace-b: created
  PersistentVolumeClaim destination-moves-to-new-namespace-a/data: deleted
  PersistentVolumeClaim destination-moves-to-new-namespace-b/data: created
