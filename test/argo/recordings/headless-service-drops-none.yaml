argoCd: v3.5.1
scenario: 61c01682c30095b4
applications:
  headless-service-drops-none:
    sync: succeeded
    hooks:
      - ConfigMap headless-service-drops-none/witness
objects:
  ConfigMap headless-service-drops-none/witness:
    was: recreated
    fields: {}
    before:
      metadata: {annotations: {argocd.argoproj.io/hook: PreSync}}
      data: {key: value}
  Namespace headless-service-drops-none: untouched
  Service headless-service-drops-none/web: untouched
