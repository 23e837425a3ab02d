argoCd: v3.5.1
scenario: bc43fd879ffc782b
applications:
  respected-field-is-new:
    sync: succeeded
objects:
  ConfigMap respected-field-is-new/settings:
    was: updated
    fields:
      /data/version: '2'
    before:
      metadata: {}
      data: {version: '1'}
  Namespace respected-field-is-new: untouched
