argoCd: v3.5.1
scenario: bf546c1d1cf325ff
applications:
  stock-exclusion-of-a-lease:
    sync: succeeded
objects:
  ConfigMap stock-exclusion-of-a-lease/trigger:
    was: updated
    fields:
      /data/version: '2'
    before:
      metadata: {}
      data: {version: '1'}
  Namespace stock-exclusion-of-a-lease: untouched
