argoCd: v3.5.1
scenario: d9411ebf86f2fbb0
applications:
  wave-alone-changes:
    sync: succeeded
objects:
  ConfigMap wave-alone-changes/settings:
    was: updated
    fields:
      /metadata/annotations/argocd.argoproj.io~1sync-wave: '2'
    before:
      metadata: {annotations: {argocd.argoproj.io/sync-wave: '1'}}
      data: {key: value}
  Namespace wave-alone-changes: untouched
