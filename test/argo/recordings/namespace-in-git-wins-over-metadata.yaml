argoCd: v3.5.1
scenario: 9b9a36a70c036152
applications:
  namespace-in-git-wins-over-metadata:
    sync: succeeded
    hooks:
      - ConfigMap namespace-in-git-wins-over-metadata-b/witness
objects:
  ConfigMap namespace-in-git-wins-over-metadata-b/settings: untouched
  ConfigMap namespace-in-git-wins-over-metadata-b/witness:
    was: recreated
    fields: {}
    before:
      metadata: {annotations: {argocd.argoproj.io/hook: PreSync}}
      data: {key: value}
  Namespace namespace-in-git-wins-over-metadata: untouched
  Namespace namespace-in-git-wins-over-metadata-b: untouched
