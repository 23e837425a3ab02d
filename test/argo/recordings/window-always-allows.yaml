argoCd: v3.5.1
scenario: 465dc511dbe7df51
applications:
  window-always-allows:
    sync: succeeded
objects:
  ConfigMap window-always-allows/trigger:
    was: updated
    fields:
      /data/version: '2'
    before:
      metadata: {}
      data: {version: '1'}
  Namespace window-always-allows: untouched
