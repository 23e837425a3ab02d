argoCd: v3.5.1
scenario: 591ba638756d8faf
applications:
  window-is-for-other-applications:
    sync: succeeded
objects:
  ConfigMap window-is-for-other-applications/trigger:
    was: updated
    fields:
      /data/version: '2'
    before:
      metadata: {}
      data: {version: '1'}
  Namespace window-is-for-other-applications: untouched
