argoCd: v3.5.1
scenario: b52f84184ce3a44e
applications:
  headless-service-drops-none:
    sync: succeeded
objects:
  Namespace headless-service-drops-none: untouched
  Service headless-service-drops-none/web: untouched
