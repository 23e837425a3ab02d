argoCd: v3.5.1
scenario: 42a50261b248e871
applications:
  selective-sync-skips-ignored-field:
    sync: succeeded
objects:
  ConfigMap selective-sync-skips-ignored-field/trigger:
    was: updated
    fields:
      /data/version: '2'
    before:
      metadata: {}
      data: {version: '1'}
  Deployment selective-sync-skips-ignored-field/web: untouched
  Namespace selective-sync-skips-ignored-field: untouched
