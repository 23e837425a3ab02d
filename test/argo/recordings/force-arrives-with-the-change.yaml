argoCd: v3.5.1
scenario: 0f82809a686fbd69
applications:
  force-arrives-with-the-change:
    sync: succeeded
objects:
  ConfigMap force-arrives-with-the-change/frozen:
    was: recreated
    fields:
      /data/a: '2'
      /metadata/annotations: {argocd.argoproj.io/sync-options: Force=true}
    before:
      metadata: {}
      immutable: true
      data: {a: '1'}
  Namespace force-arrives-with-the-change: untouched
