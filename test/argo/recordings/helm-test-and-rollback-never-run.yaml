argoCd: v3.5.1
scenario: 271aaf98475341fa
applications:
  helm-test-and-rollback-never-run:
    sync: succeeded
objects:
  ConfigMap helm-test-and-rollback-never-run/trigger:
    was: updated
    fields:
      /data/version: '2'
    before:
      metadata: {}
      data: {version: '1'}
  Namespace helm-test-and-rollback-never-run: untouched
