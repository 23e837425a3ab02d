argoCd: v3.5.1
scenario: 49d74d8f753ea125
applications:
  project-denies-a-new-secret:
    sync: failed
    failedAt:
      - Secret project-denies-a-new-secret/login
objects:
  ConfigMap project-denies-a-new-secret/trigger: untouched
  Namespace project-denies-a-new-secret: untouched
