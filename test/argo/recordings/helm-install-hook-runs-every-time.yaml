argoCd: v3.5.1
scenario: f3cb3a693578ebe8
applications:
  helm-install-hook-runs-every-time:
    sync: succeeded
    hooks:
      - Secret helm-install-hook-runs-every-time/login
objects:
  ConfigMap helm-install-hook-runs-every-time/trigger:
    was: updated
    fields:
      /data/version: '2'
    before:
      metadata: {}
      data: {version: '1'}
  Namespace helm-install-hook-runs-every-time: untouched
  Secret helm-install-hook-runs-every-time/login:
    was: recreated
    fields: {}
    before:
      metadata: {annotations: {helm.sh/hook: pre-install}}
      data: {pass: c29tZS1wYXNzd29yZA==}
      type: Opaque
