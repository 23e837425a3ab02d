argoCd: v3.5.1
scenario: 5639ee7a473badc9
applications:
  hook-leaves-beside-a-change:
    sync: succeeded
objects:
  ConfigMap hook-leaves-beside-a-change/hook: untouched
  ConfigMap hook-leaves-beside-a-change/trigger:
    was: updated
    fields:
      /data/version: '2'
    before:
      metadata: {}
      data: {version: '1'}
  Namespace hook-leaves-beside-a-change: untouched
