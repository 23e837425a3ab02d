argoCd: v3.5.1
scenario: 59becc5079ca7438
applications:
  helm-release-is-renamed:
    sync: succeeded
objects:
  ConfigMap helm-release-is-renamed/blue-settings: deleted
  ConfigMap helm-release-is-renamed/green-settings: created
  Namespace helm-release-is-renamed: untouched
