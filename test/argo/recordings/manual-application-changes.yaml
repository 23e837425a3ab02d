argoCd: v3.5.1
scenario: 112e67df6a196059
applications:
  manual-application-changes:
    sync: none
    manual: true
objects:
  ConfigMap manual-application-changes/trigger: untouched
  Namespace manual-application-changes: untouched
  Service manual-application-changes/web: untouched
byHand:
  applications:
    manual-application-changes:
      sync: succeeded
      manual: true
  objects:
    ConfigMap manual-application-changes/trigger:
      was: updated
      fields: {/data/version: '2'}
      before: {metadata: {}, data: {version: '1'}}
    Namespace manual-application-changes: untouched
    Service manual-application-changes/web: untouched
