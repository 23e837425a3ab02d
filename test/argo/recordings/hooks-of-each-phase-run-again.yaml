argoCd: v3.5.1
scenario: bdbaa73f9ebce688
applications:
  hooks-of-each-phase-run-again:
    sync: succeeded
    hooks:
      - ConfigMap hooks-of-each-phase-run-again/postsync
      - ConfigMap hooks-of-each-phase-run-again/presync
      - ConfigMap hooks-of-each-phase-run-again/sync
objects:
  ConfigMap hooks-of-each-phase-run-again/postsync:
    was: recreated
    fields: {}
    before:
      metadata: {annotations: {argocd.argoproj.io/hook: PostSync}}
      data: {key: value}
  ConfigMap hooks-of-each-phase-run-again/presync:
    was: recreated
    fields: {}
    before:
      metadata: {annotations: {argocd.argoproj.io/hook: PreSync}}
      data: {key: value}
  ConfigMap hooks-of-each-phase-run-again/sync:
    was: recreated
    fields: {}
    before:
      metadata: {annotations: {argocd.argoproj.io/hook: Sync}}
      data: {key: value}
  ConfigMap hooks-of-each-phase-run-again/trigger:
    was: updated
    fields:
      /data/version: '2'
    before:
      metadata: {}
      data: {version: '1'}
  Namespace hooks-of-each-phase-run-again: untouched
