argoCd: v3.5.1
scenario: b721919baaf1d4db
applications:
  replace-misses-a-removed-key:
    sync: none
objects:
  ConfigMap replace-misses-a-removed-key/settings: untouched
  ConfigMap replace-misses-a-removed-key/witness: untouched
  Namespace replace-misses-a-removed-key: untouched
byHand:
  applications:
    replace-misses-a-removed-key:
      sync: succeeded
      hooks: [ConfigMap replace-misses-a-removed-key/witness]
  objects:
    ConfigMap replace-misses-a-removed-key/settings:
      was: updated
      fields: {/data/b: null}
      before: {metadata: {annotations: {argocd.argoproj.io/sync-options: Replace=true}}, data: {a: '1', b: '2'}}
    ConfigMap replace-misses-a-removed-key/witness:
      was: recreated
      fields: {}
      before: {metadata: {annotations: {argocd.argoproj.io/hook: PreSync}}, data: {key: value}}
    Namespace replace-misses-a-removed-key: untouched
