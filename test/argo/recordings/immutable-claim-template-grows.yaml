argoCd: v3.5.1
scenario: 5a7f34eec5fbe5d4
applications:
  immutable-claim-template-grows:
    sync: failed
    failedAt:
      - StatefulSet immutable-claim-template-grows/web
objects:
  Namespace immutable-claim-template-grows: untouched
  StatefulSet immutable-claim-template-grows/web: untouched
