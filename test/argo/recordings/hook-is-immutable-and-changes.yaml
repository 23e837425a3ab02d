argoCd: v3.5.1
scenario: 90dfb151a5bf50a1
applications:
  hook-is-immutable-and-changes:
    sync: succeeded
    hooks:
      - ConfigMap hook-is-immutable-and-changes/frozen
objects:
  ConfigMap hook-is-immutable-and-changes/frozen:
    was: recreated
    fields:
      /data/value: '2'
    before:
      metadata: {annotations: {argocd.argoproj.io/hook: PreSync}}
      immutable: true
      data: {value: '1'}
  ConfigMap hook-is-immutable-and-changes/trigger:
    was: updated
    fields:
      /data/version: '2'
    before:
      metadata: {}
      data: {version: '1'}
  Namespace hook-is-immutable-and-changes: untouched
