argoCd: v3.5.1
scenario: e3830cd398bef24f
applications:
  helm-parameter-hides-a-value:
    sync: none
objects:
  ConfigMap helm-parameter-hides-a-value/helm-parameter-hides-a-value-settings: untouched
  Namespace helm-parameter-hides-a-value: untouched
byHand:
  applications:
    helm-parameter-hides-a-value:
      sync: succeeded
  objects:
    ConfigMap helm-parameter-hides-a-value/helm-parameter-hides-a-value-settings: untouched
    Namespace helm-parameter-hides-a-value: untouched
