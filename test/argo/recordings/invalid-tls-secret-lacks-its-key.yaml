argoCd: v3.5.1
scenario: 40b3950e8c0c854e
applications:
  invalid-tls-secret-lacks-its-key:
    sync: failed
    failedAt:
      - Secret invalid-tls-secret-lacks-its-key/login
objects:
  ConfigMap invalid-tls-secret-lacks-its-key/trigger:
    was: updated
    fields:
      /data/version: '2'
    before:
      metadata: {}
      data: {version: '1'}
  Namespace invalid-tls-secret-lacks-its-key: untouched
