argoCd: v3.5.1
scenario: dbbe6cdd3e20fb32
applications:
  selective-sync-spares-a-bystander:
    sync: succeeded
objects:
  ConfigMap selective-sync-spares-a-bystander/bystander: untouched
  ConfigMap selective-sync-spares-a-bystander/trigger:
    was: updated
    fields:
      /data/version: '2'
    before:
      metadata: {}
      data: {version: '1'}
  Job selective-sync-spares-a-bystander/task: untouched
  Namespace selective-sync-spares-a-bystander: untouched
