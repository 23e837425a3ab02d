argoCd: v3.5.1
scenario: d4cbcb5f3fdbc894
applications:
  guarded-claim-changes-application:
    sync: none
  guarded-claim-changes-application-b:
    sync: succeeded
objects:
  ConfigMap guarded-claim-changes-application/own: untouched
  ConfigMap guarded-claim-changes-application/settings: untouched
  Namespace guarded-claim-changes-application: untouched
  PersistentVolumeClaim guarded-claim-changes-application/data: untouched
