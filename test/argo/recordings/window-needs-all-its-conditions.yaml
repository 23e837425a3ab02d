argoCd: v3.5.1
scenario: 7252c8c36b4dd546
applications:
  window-needs-all-its-conditions:
    sync: succeeded
objects:
  ConfigMap window-needs-all-its-conditions/trigger:
    was: updated
    fields:
      /data/version: '2'
    before:
      metadata: {}
      data: {version: '1'}
  Namespace window-needs-all-its-conditions: untouched
