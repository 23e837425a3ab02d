argoCd: v3.5.1
scenario: cb2cdfcb864036ab
applications:
  set-may-not-delete-blue:
    sync: none
  set-may-not-delete-green:
    sync: succeeded
    lifecycle: created
  set-may-not-delete-red:
    sync: none
objects:
  ConfigMap set-may-not-delete/green: created
  ConfigMap set-may-not-delete/red: untouched
  Namespace set-may-not-delete: untouched
  PersistentVolumeClaim set-may-not-delete/data: untouched
