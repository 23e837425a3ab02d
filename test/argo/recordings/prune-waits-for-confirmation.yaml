argoCd: v3.5.1
scenario: 325f24ce625a0ad2
applications:
  prune-waits-for-confirmation:
    sync: succeeded
    confirmed: true
objects:
  ConfigMap prune-waits-for-confirmation/trigger:
    was: updated
    fields:
      /data/version: '2'
    before:
      metadata: {}
      data: {version: '1'}
  Namespace prune-waits-for-confirmation: untouched
  PersistentVolumeClaim prune-waits-for-confirmation/data: deleted
