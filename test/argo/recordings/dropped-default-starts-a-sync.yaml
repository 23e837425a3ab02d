argoCd: v3.5.1
scenario: 4d439ba3122e4589
applications:
  dropped-default-starts-a-sync:
    sync: none
objects:
  ConfigMap dropped-default-starts-a-sync/bystander: untouched
  Deployment dropped-default-starts-a-sync/web: untouched
  Namespace dropped-default-starts-a-sync: untouched
byHand:
  applications:
    dropped-default-starts-a-sync:
      sync: succeeded
  objects:
    ConfigMap dropped-default-starts-a-sync/bystander:
      was: recreated
      fields: {}
      before: {metadata: {annotations: {argocd.argoproj.io/sync-options: 'Force=true,Replace=true'}}, data: {key: value}}
    Deployment dropped-default-starts-a-sync/web: untouched
    Namespace dropped-default-starts-a-sync: untouched
