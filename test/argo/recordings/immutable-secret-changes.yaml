argoCd: v3.5.1
scenario: 804821a2b33b5679
applications:
  immutable-secret-changes:
    sync: failed
    failedAt:
      - Secret immutable-secret-changes/login
objects:
  ConfigMap immutable-secret-changes/trigger:
    was: updated
    fields:
      /data/version: '2'
    before:
      metadata: {}
      data: {version: '1'}
  Namespace immutable-secret-changes: untouched
  Secret immutable-secret-changes/login: untouched
