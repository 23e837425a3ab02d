argoCd: v3.5.1
scenario: f15f6177faab0548
applications:
  respelt-quantity-starts-nothing:
    sync: none
objects:
  ConfigMap respelt-quantity-starts-nothing/bystander: untouched
  Deployment respelt-quantity-starts-nothing/web: untouched
  Namespace respelt-quantity-starts-nothing: untouched
byHand:
  applications:
    respelt-quantity-starts-nothing:
      sync: succeeded
  objects:
    ConfigMap respelt-quantity-starts-nothing/bystander:
      was: recreated
      fields: {}
      before: {metadata: {annotations: {argocd.argoproj.io/sync-options: 'Force=true,Replace=true'}}, data: {key: value}}
    Deployment respelt-quantity-starts-nothing/web: untouched
    Namespace respelt-quantity-starts-nothing: untouched
