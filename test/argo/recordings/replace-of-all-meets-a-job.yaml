argoCd: v3.5.1
scenario: 4a612efe795162e9
applications:
  replace-of-all-meets-a-job:
    sync: failed
    failedAt:
      - Job replace-of-all-meets-a-job/task
objects:
  ConfigMap replace-of-all-meets-a-job/trigger:
    was: updated
    fields:
      /data/version: '2'
    before:
      metadata: {}
      data: {version: '1'}
  Job replace-of-all-meets-a-job/task: untouched
  Namespace replace-of-all-meets-a-job: untouched
  Service replace-of-all-meets-a-job/web: untouched
