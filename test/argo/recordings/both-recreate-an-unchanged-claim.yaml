argoCd: v3.5.1
scenario: 1fff2e0c129c6e9b
applications:
  both-recreate-an-unchanged-claim:
    sync: succeeded
objects:
  ConfigMap both-recreate-an-unchanged-claim/trigger:
    was: updated
    fields:
      /data/version: '2'
    before:
      metadata: {}
      data: {version: '1'}
  Namespace both-recreate-an-unchanged-claim: untouched
  PersistentVolumeClaim both-recreate-an-unchanged-claim/data:
    was: recreated
    fields: {}
    before:
      metadata: {annotations: {argocd.argoproj.io/sync-options: 'Force=true,Replace=true'}, finalizers: [kubernetes.io/pvc-protection]}
      spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}, volumeMode: Filesystem}
