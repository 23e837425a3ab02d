argoCd: v3.5.1
scenario: 6852ee2f37d92b2b
applications:
  unpruned-child-keeps-running:
    sync: succeeded
  unpruned-child-keeps-running-child:
    sync: none
objects:
  Application argocd/unpruned-child-keeps-running-child: untouched
  ConfigMap unpruned-child-keeps-running/trigger:
    was: updated
    fields:
      /data/version: '2'
    before:
      metadata: {}
      data: {version: '1'}
  Namespace unpruned-child-keeps-running: untouched
  PersistentVolumeClaim unpruned-child-keeps-running/data: untouched
