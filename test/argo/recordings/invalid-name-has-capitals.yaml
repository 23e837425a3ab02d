argoCd: v3.5.1
scenario: 4fcd192704479b70
applications:
  invalid-name-has-capitals:
    sync: failed
    failedAt:
      - ConfigMap invalid-name-has-capitals/Settings
objects:
  ConfigMap invalid-name-has-capitals/trigger:
    was: updated
    fields:
      /data/version: '2'
    before:
      metadata: {}
      data: {version: '1'}
  Namespace invalid-name-has-capitals: untouched
