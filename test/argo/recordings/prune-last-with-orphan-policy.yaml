argoCd: v3.5.1
scenario: 5a4f3e2a5941e5aa
applications:
  prune-last-with-orphan-policy:
    sync: succeeded
objects:
  ConfigMap prune-last-with-orphan-policy/trigger:
    was: updated
    fields:
      /data/version: '2'
    before:
      metadata: {}
      data: {version: '1'}
  Namespace prune-last-with-orphan-policy: untouched
  Service prune-last-with-orphan-policy/web: deleted
