argoCd: v3.5.1
scenario: 6a00ba5e35c873f3
applications:
  string-data-key-leaves-quietly:
    sync: succeeded
objects:
  ConfigMap string-data-key-leaves-quietly/bystander:
    was: recreated
    fields: {}
    before:
      metadata: {annotations: {argocd.argoproj.io/sync-options: 'Force=true,Replace=true'}}
      data: {key: value}
  Namespace string-data-key-leaves-quietly: untouched
  Secret string-data-key-leaves-quietly/login: untouched
