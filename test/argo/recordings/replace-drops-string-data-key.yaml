argoCd: v3.5.1
scenario: dc0fc521d2aa143f
applications:
  replace-drops-string-data-key:
    sync: succeeded
objects:
  ConfigMap replace-drops-string-data-key/trigger:
    was: updated
    fields:
      /data/version: '2'
    before:
      metadata: {}
      data: {version: '1'}
  Namespace replace-drops-string-data-key: untouched
  Secret replace-drops-string-data-key/login:
    was: updated
    fields:
      /data/pass: null
    before:
      metadata: {annotations: {argocd.argoproj.io/sync-options: Replace=true}}
      data: {pass: c29tZS1wYXNzd29yZA==, user: c29tZW9uZQ==}
      type: Opaque
