argoCd: v3.5.1
scenario: 0787afd92bea68c0
applications:
  object-becomes-a-hook:
    sync: succeeded
    hooks:
      - ConfigMap object-becomes-a-hook/settings
objects:
  ConfigMap object-becomes-a-hook/settings:
    was: recreated
    fields:
      /metadata/annotations: {argocd.argoproj.io/hook: PreSync}
    before:
      metadata: {}
      data: {key: value}
  ConfigMap object-becomes-a-hook/trigger:
    was: updated
    fields:
      /data/version: '2'
    before:
      metadata: {}
      data: {version: '1'}
  Namespace object-becomes-a-hook: untouched
