argoCd: v3.5.1
scenario: 6d2f7b5893758ed3
applications:
  project-glob-covers-the-repository:
    sync: succeeded
objects:
  ConfigMap project-glob-covers-the-repository/trigger:
    was: updated
    fields:
      /data/version: '2'
    before:
      metadata: {}
      data: {version: '1'}
  Namespace project-glob-covers-the-repository: untouched
