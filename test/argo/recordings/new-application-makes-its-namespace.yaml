argoCd: v3.5.1
scenario: 4b853a0279ad2ea5
applications:
  new-application-makes-its-namespace:
    sync: none
  new-application-makes-its-namespace-b:
    sync: succeeded
    lifecycle: created
objects:
  ConfigMap new-application-makes-its-namespace-b/settings: created
  ConfigMap new-application-makes-its-namespace/settings: untouched
  Namespace new-application-makes-its-namespace: untouched
  Namespace new-application-makes-its-namespace-b: created
