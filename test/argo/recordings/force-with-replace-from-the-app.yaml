argoCd: v3.5.1
scenario: 127f60cafcfddb6c
applications:
  force-with-replace-from-the-app:
    sync: succeeded
objects:
  ConfigMap force-with-replace-from-the-app/bystander:
    was: recreated
    fields: {}
    before:
      metadata: {annotations: {argocd.argoproj.io/sync-options: Force=true}}
      data: {key: value}
  ConfigMap force-with-replace-from-the-app/trigger:
    was: updated
    fields:
      /data/version: '2'
    before:
      metadata: {}
      data: {version: '1'}
  Namespace force-with-replace-from-the-app: untouched
