argoCd: v3.5.1
scenario: dc846b3eaae2ecb1
applications:
  emptying-is-allowed:
    sync: succeeded
objects:
  Namespace emptying-is-allowed: untouched
  PersistentVolumeClaim emptying-is-allowed/data: deleted
  Service emptying-is-allowed/web: deleted
