argoCd: v3.5.1
scenario: f64ba6f03320e51e
applications:
  unserved-cron-job-version:
    sync: failed
    failedAt:
      - CronJob unserved-cron-job-version/nightly
objects:
  ConfigMap unserved-cron-job-version/trigger: untouched
  Namespace unserved-cron-job-version: untouched
