argoCd: v3.5.1
scenario: 63965c9252171f89
applications:
  respected-rule-avoids-a-refusal:
    sync: succeeded
objects:
  ConfigMap respected-rule-avoids-a-refusal/trigger:
    was: updated
    fields:
      /data/version: '2'
    before:
      metadata: {}
      data: {version: '1'}
  Job respected-rule-avoids-a-refusal/task: untouched
  Namespace respected-rule-avoids-a-refusal: untouched
