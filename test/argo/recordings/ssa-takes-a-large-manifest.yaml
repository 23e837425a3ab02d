argoCd: v3.5.1
scenario: 0033d5f170b6c06b
applications:
  ssa-takes-a-large-manifest:
    sync: succeeded
objects:
  ConfigMap ssa-takes-a-large-manifest/large: created
  ConfigMap ssa-takes-a-large-manifest/trigger:
    was: updated
    fields:
      /data/version: '2'
    before:
      metadata: {}
      data: {version: '1'}
  Namespace ssa-takes-a-large-manifest: untouched
