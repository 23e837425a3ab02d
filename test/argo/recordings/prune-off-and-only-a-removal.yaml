argoCd: v3.5.1
scenario: e455389e9e4b0510
applications:
  prune-off-and-only-a-removal:
    sync: none
objects:
  ConfigMap prune-off-and-only-a-removal/hook: untouched
  ConfigMap prune-off-and-only-a-removal/stays: untouched
  Namespace prune-off-and-only-a-removal: untouched
  Service prune-off-and-only-a-removal/web: untouched
byHand:
  applications:
    prune-off-and-only-a-removal:
      sync: succeeded
      hooks: [ConfigMap prune-off-and-only-a-removal/hook]
  objects:
    ConfigMap prune-off-and-only-a-removal/hook:
      was: recreated
      fields: {}
      before: {metadata: {annotations: {argocd.argoproj.io/hook: PreSync}}, data: {key: value}}
    ConfigMap prune-off-and-only-a-removal/stays: untouched
    Namespace prune-off-and-only-a-removal: untouched
    Service prune-off-and-only-a-removal/web: untouched
