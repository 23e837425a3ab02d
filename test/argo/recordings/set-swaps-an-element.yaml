argoCd: v3.5.1
scenario: d2cb5dfe6ee3ed1e
applications:
  set-swaps-an-element-blue:
    sync: none
    lifecycle: deleted
  set-swaps-an-element-green:
    sync: succeeded
    lifecycle: created
  set-swaps-an-element-red:
    sync: none
objects:
  ConfigMap set-swaps-an-element/green: created
  ConfigMap set-swaps-an-element/red: untouched
  Namespace set-swaps-an-element: untouched
  PersistentVolumeClaim set-swaps-an-element/data: deleted
