argoCd: v3.5.1
scenario: adc814078f1f8fbb
applications:
  set-is-deleted-blue:
    sync: none
    lifecycle: deleted
  set-is-deleted-red:
    sync: none
    lifecycle: deleted
objects:
  ConfigMap set-is-deleted/red: deleted
  Namespace set-is-deleted: untouched
  PersistentVolumeClaim set-is-deleted/data: deleted
