argoCd: v3.5.1
scenario: 8f50448ea3bde6f3
applications:
  shared-object-fails-a-newcomer:
    sync: none
  shared-object-fails-a-newcomer-b:
    sync: failed
    lifecycle: created
objects:
  ConfigMap shared-object-fails-a-newcomer/settings: untouched
  Namespace shared-object-fails-a-newcomer: untouched
