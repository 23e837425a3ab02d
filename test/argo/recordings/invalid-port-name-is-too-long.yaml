argoCd: v3.5.1
scenario: 65441a2f060afc9f
applications:
  invalid-port-name-is-too-long:
    sync: failed
    failedAt:
      - Deployment invalid-port-name-is-too-long/web
objects:
  Deployment invalid-port-name-is-too-long/web: untouched
  Namespace invalid-port-name-is-too-long: untouched
