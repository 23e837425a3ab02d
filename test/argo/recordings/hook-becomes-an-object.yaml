argoCd: v3.5.1
scenario: 94962231ed02d1d0
applications:
  hook-becomes-an-object:
    sync: succeeded
objects:
  ConfigMap hook-becomes-an-object/settings:
    was: updated
    fields:
      /metadata/annotations: null
    before:
      metadata: {annotations: {argocd.argoproj.io/hook: PreSync}}
      data: {key: value}
  ConfigMap hook-becomes-an-object/trigger:
    was: updated
    fields:
      /data/version: '2'
    before:
      metadata: {}
      data: {version: '1'}
  Namespace hook-becomes-an-object: untouched
