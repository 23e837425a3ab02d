argoCd: v3.5.1
scenario: 6327656f5c61c270
applications:
  guarded-claim-changes-application:
    sync: none
  guarded-claim-changes-application-b:
    sync: succeeded
    hooks:
      - ConfigMap guarded-claim-changes-application/witness
objects:
  ConfigMap guarded-claim-changes-application/own: untouched
  ConfigMap guarded-claim-changes-application/settings: untouched
  ConfigMap guarded-claim-changes-application/witness:
    was: recreated
    fields: {}
    before:
      metadata: {annotations: {argocd.argoproj.io/hook: PreSync}}
      data: {key: value}
  Namespace guarded-claim-changes-application: untouched
  PersistentVolumeClaim guarded-claim-changes-application/data: untouched
