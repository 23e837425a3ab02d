argoCd: v3.5.1
scenario: 23ad664f7a940e38
applications:
  helm-crd-install-is-no-hook:
    sync: succeeded
objects:
  ConfigMap helm-crd-install-is-no-hook/settings:
    was: updated
    fields:
      /data/version: '2'
    before:
      metadata: {annotations: {helm.sh/hook: crd-install}}
      data: {version: '1'}
  Namespace helm-crd-install-is-no-hook: untouched
