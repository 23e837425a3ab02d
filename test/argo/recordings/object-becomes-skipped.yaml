argoCd: v3.5.1
scenario: e065128a1d31de4e
applications:
  object-becomes-skipped:
    sync: succeeded
objects:
  ConfigMap object-becomes-skipped/settings: untouched
  ConfigMap object-becomes-skipped/trigger:
    was: updated
    fields:
      /data/version: '2'
    before:
      metadata: {}
      data: {version: '1'}
  Namespace object-becomes-skipped: untouched
