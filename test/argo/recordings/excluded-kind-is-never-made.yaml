argoCd: v3.5.1
scenario: 6c15f15b941bf563
applications:
  excluded-kind-is-never-made:
    sync: succeeded
objects:
  ConfigMap excluded-kind-is-never-made/trigger:
    was: updated
    fields:
      /data/version: '2'
    before:
      metadata: {}
      data: {version: '1'}
  Namespace excluded-kind-is-never-made: untouched
