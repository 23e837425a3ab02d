argoCd: v3.5.1
scenario: 372c7a7affb66f48
applications:
  shared-object-is-taken-over:
    sync: succeeded
  shared-object-is-taken-over-b:
    sync: succeeded
objects:
  ConfigMap shared-object-is-taken-over/own: untouched
  ConfigMap shared-object-is-taken-over/settings: untouched
  Namespace shared-object-is-taken-over: untouched
