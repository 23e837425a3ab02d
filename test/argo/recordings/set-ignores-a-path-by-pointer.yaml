argoCd: v3.5.1
scenario: f45c0a9911249c13
applications:
  set-ignores-a-path-by-pointer-red:
    sync: none
objects:
  ConfigMap set-ignores-a-path-by-pointer/red: untouched
  Namespace set-ignores-a-path-by-pointer: untouched
byHand:
  applications:
    set-ignores-a-path-by-pointer-red:
      sync: succeeded
  objects:
    ConfigMap set-ignores-a-path-by-pointer/red: untouched
    Namespace set-ignores-a-path-by-pointer: untouched
