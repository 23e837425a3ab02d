argoCd: v3.5.1
scenario: 7885093054a7dbff
applications:
  set-may-not-update-red:
    sync: none
objects:
  ConfigMap set-may-not-update/red: untouched
  Namespace set-may-not-update: untouched
byHand:
  applications:
    set-may-not-update-red:
      sync: succeeded
  objects:
    ConfigMap set-may-not-update/red: untouched
    Namespace set-may-not-update: untouched
