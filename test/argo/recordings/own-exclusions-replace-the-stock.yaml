argoCd: v3.5.1
scenario: 0d9cee6f3bac62d9
applications:
  own-exclusions-replace-the-stock:
    sync: succeeded
objects:
  ConfigMap own-exclusions-replace-the-stock/trigger:
    was: updated
    fields:
      /data/version: '2'
    before:
      metadata: {}
      data: {version: '1'}
  Namespace own-exclusions-replace-the-stock: untouched
