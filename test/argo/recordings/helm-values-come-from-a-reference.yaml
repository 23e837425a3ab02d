argoCd: v3.5.1
scenario: 63c811836e1457bc
applications:
  helm-values-come-from-a-reference:
    sync: succeeded
objects:
  ConfigMap helm-values-come-from-a-reference/helm-values-come-from-a-reference-settings:
    was: updated
    fields:
      /data/level: error
    before:
      metadata: {}
      data: {level: warn}
  Namespace helm-values-come-from-a-reference: untouched
