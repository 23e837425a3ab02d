argoCd: v3.5.1
scenario: 733a7e63be798689
applications:
  argo-hook-overrides-helm-hook:
    sync: succeeded
    hooks:
      - ConfigMap argo-hook-overrides-helm-hook/hook
objects:
  ConfigMap argo-hook-overrides-helm-hook/hook:
    was: recreated
    fields: {}
    before:
      metadata: {annotations: {argocd.argoproj.io/hook: PostSync, helm.sh/hook: test}}
      data: {key: value}
  ConfigMap argo-hook-overrides-helm-hook/trigger:
    was: updated
    fields:
      /data/version: '2'
    before:
      metadata: {}
      data: {version: '1'}
  Namespace argo-hook-overrides-helm-hook: untouched
