argoCd: v3.5.1
scenario: d4959b2ca7f0d461
applications:
  helm-required-value-leaves:
    sync: refused
objects:
  ConfigMap helm-required-value-leaves/helm-required-value-leaves-settings: untouched
  Namespace helm-required-value-leaves: untouched
byHand:
  applications:
    helm-required-value-leaves:
      sync: refused
  objects:
    ConfigMap helm-required-value-leaves/helm-required-value-leaves-settings: untouched
    Namespace helm-required-value-leaves: untouched
