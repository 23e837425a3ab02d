argoCd: v3.5.1
scenario: ab0e439e3ddb5b05
applications:
  hook-arrives-alone:
    sync: none
objects:
  ConfigMap hook-arrives-alone/settings: untouched
  Namespace hook-arrives-alone: untouched
byHand:
  applications:
    hook-arrives-alone:
      sync: succeeded
      hooks: [ConfigMap hook-arrives-alone/hook]
  objects:
    ConfigMap hook-arrives-alone/hook: created
    ConfigMap hook-arrives-alone/settings: untouched
    Namespace hook-arrives-alone: untouched
