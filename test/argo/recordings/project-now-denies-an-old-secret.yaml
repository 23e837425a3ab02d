argoCd: v3.5.1
scenario: 13d629add2a11e3e
applications:
  project-now-denies-an-old-secret:
    sync: failed
    failedAt:
      - Secret project-now-denies-an-old-secret/login
objects:
  ConfigMap project-now-denies-an-old-secret/trigger: untouched
  Namespace project-now-denies-an-old-secret: untouched
  Secret project-now-denies-an-old-secret/login: untouched
