argoCd: v3.5.1
scenario: c523ea8fc2f1a6ff
applications:
  invalid-job-restarts-always:
    sync: failed
    failedAt:
      - Job invalid-job-restarts-always/task
objects:
  ConfigMap invalid-job-restarts-always/trigger:
    was: updated
    fields:
      /data/version: '2'
    before:
      metadata: {}
      data: {version: '1'}
  Namespace invalid-job-restarts-always: untouched
