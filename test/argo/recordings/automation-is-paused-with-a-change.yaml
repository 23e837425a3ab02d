argoCd: v3.5.1
scenario: a7b3b3f556dce041
applications:
  automation-is-paused-with-a-change:
    sync: none
    manual: true
objects:
  ConfigMap automation-is-paused-with-a-change/trigger: untouched
  Namespace automation-is-paused-with-a-change: untouched
byHand:
  applications:
    automation-is-paused-with-a-change:
      sync: succeeded
      manual: true
  objects:
    ConfigMap automation-is-paused-with-a-change/trigger:
      was: updated
      fields: {/data/version: '2'}
      before: {metadata: {}, data: {version: '1'}}
    Namespace automation-is-paused-with-a-change: untouched
