argoCd: v3.5.1
scenario: 8f24236bc1108780
applications:
  invalid-label-value:
    sync: failed
    failedAt:
      - ConfigMap invalid-label-value/settings
objects:
  ConfigMap invalid-label-value/settings: untouched
  Namespace invalid-label-value: untouched
