argoCd: v3.5.1
scenario: 3ddd9ebe2da845e7
applications:
  immutable-claim-access-mode:
    sync: failed
    failedAt:
      - PersistentVolumeClaim immutable-claim-access-mode/data
objects:
  Namespace immutable-claim-access-mode: untouched
  PersistentVolumeClaim immutable-claim-access-mode/data: untouched
