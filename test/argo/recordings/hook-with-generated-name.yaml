argoCd: v3.5.1
scenario: fa42a45e3fd03f58
applications:
  hook-with-generated-name:
    sync: succeeded
    hooks:
      - ConfigMap hook-with-generated-name/notify-
objects:
  ConfigMap hook-with-generated-name/notify-:
    was: recreated
    fields: {}
    before:
      metadata: {generateName: notify-, annotations: {argocd.argoproj.io/hook: PostSync}}
      data: {key: value}
  ConfigMap hook-with-generated-name/trigger:
    was: updated
    fields:
      /data/version: '2'
    before:
      metadata: {}
      data: {version: '1'}
  Namespace hook-with-generated-name: untouched
