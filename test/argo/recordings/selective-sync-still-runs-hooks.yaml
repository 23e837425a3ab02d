argoCd: v3.5.1
scenario: 62f91641e92952f1
applications:
  selective-sync-still-runs-hooks:
    sync: succeeded
    hooks:
      - ConfigMap selective-sync-still-runs-hooks/hook
objects:
  ConfigMap selective-sync-still-runs-hooks/hook:
    was: recreated
    fields: {}
    before:
      metadata: {annotations: {argocd.argoproj.io/hook: PreSync}}
      data: {key: value}
  ConfigMap selective-sync-still-runs-hooks/trigger:
    was: updated
    fields:
      /data/version: '2'
    before:
      metadata: {}
      data: {version: '1'}
  Namespace selective-sync-still-runs-hooks: untouched
