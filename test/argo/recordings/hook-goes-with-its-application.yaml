argoCd: v3.5.1
scenario: dd2a2e8e91824908
applications:
  hook-goes-with-its-application:
    sync: none
    lifecycle: deleted
objects:
  ConfigMap hook-goes-with-its-application/hook: deleted
  ConfigMap hook-goes-with-its-application/settings: deleted
  Namespace hook-goes-with-its-application: untouched
