argoCd: v3.5.1
scenario: f1f90726183033e9
applications:
  invalid-number-in-config-map:
    sync: failed
    failedAt:
      - ConfigMap invalid-number-in-config-map/settings
objects:
  ConfigMap invalid-number-in-config-map/settings: untouched
  Namespace invalid-number-in-config-map: untouched
