argoCd: v3.5.1
scenario: c87d5bd6fac6d6bd
applications:
  hook-is-deleted-on-success:
    sync: succeeded
    hooks:
      - ConfigMap hook-is-deleted-on-success/hook
objects:
  ConfigMap hook-is-deleted-on-success/trigger:
    was: updated
    fields:
      /data/version: '2'
    before:
      metadata: {}
      data: {version: '1'}
  Namespace hook-is-deleted-on-success: untouched
