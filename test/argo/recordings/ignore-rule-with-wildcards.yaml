argoCd: v3.5.1
scenario: 37e407de00e74f72
applications:
  ignore-rule-with-wildcards:
    sync: none
objects:
  ConfigMap ignore-rule-with-wildcards/settings: untouched
  Namespace ignore-rule-with-wildcards: untouched
byHand:
  applications:
    ignore-rule-with-wildcards:
      sync: succeeded
  objects:
    ConfigMap ignore-rule-with-wildcards/settings:
      was: updated
      fields: {/metadata/labels/build: '2'}
      before: {metadata: {labels: {build: '1', team: a}}, data: {key: value}}
    Namespace ignore-rule-with-wildcards: untouched
