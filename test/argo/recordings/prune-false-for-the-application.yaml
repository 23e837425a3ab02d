argoCd: v3.5.1
scenario: 8dda566e95bec622
applications:
  prune-false-for-the-application:
    sync: succeeded
objects:
  ConfigMap prune-false-for-the-application/trigger:
    was: updated
    fields:
      /data/version: '2'
    before:
      metadata: {}
      data: {version: '1'}
  Namespace prune-false-for-the-application: untouched
  PersistentVolumeClaim prune-false-for-the-application/data: untouched
