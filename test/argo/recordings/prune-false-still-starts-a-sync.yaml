argoCd: v3.5.1
scenario: 6d722d4cb1351187
applications:
  prune-false-still-starts-a-sync:
    sync: succeeded
    hooks:
      - ConfigMap prune-false-still-starts-a-sync/hook
objects:
  ConfigMap prune-false-still-starts-a-sync/hook:
    was: recreated
    fields: {}
    before:
      metadata: {annotations: {argocd.argoproj.io/hook: PreSync}}
      data: {key: value}
  ConfigMap prune-false-still-starts-a-sync/stays: untouched
  Namespace prune-false-still-starts-a-sync: untouched
  Service prune-false-still-starts-a-sync/web: untouched
