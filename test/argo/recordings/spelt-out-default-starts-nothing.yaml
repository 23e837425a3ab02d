argoCd: v3.5.1
scenario: 94bd8dff4cd16ae5
applications:
  spelt-out-default-starts-nothing:
    sync: none
objects:
  ConfigMap spelt-out-default-starts-nothing/bystander: untouched
  Deployment spelt-out-default-starts-nothing/web: untouched
  Namespace spelt-out-default-starts-nothing: untouched
byHand:
  applications:
    spelt-out-default-starts-nothing:
      sync: succeeded
  objects:
    ConfigMap spelt-out-default-starts-nothing/bystander:
      was: recreated
      fields: {}
      before: {metadata: {annotations: {argocd.argoproj.io/sync-options: 'Force=true,Replace=true'}}, data: {key: value}}
    Deployment spelt-out-default-starts-nothing/web: untouched
    Namespace spelt-out-default-starts-nothing: untouched
