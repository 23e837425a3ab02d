argoCd: v3.5.1
scenario: bb3cd29b9fb08478
applications:
  project-widens-with-the-change:
    sync: succeeded
objects:
  ClusterRole project-widens-with-the-change: created
  ConfigMap project-widens-with-the-change/trigger:
    was: updated
    fields:
      /data/version: '2'
    before:
      metadata: {}
      data: {version: '1'}
  Namespace project-widens-with-the-change: untouched
