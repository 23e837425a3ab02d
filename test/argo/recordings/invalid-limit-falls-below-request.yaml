argoCd: v3.5.1
scenario: 6dc77767b11a11ec
applications:
  invalid-limit-falls-below-request:
    sync: failed
    failedAt:
      - CronJob invalid-limit-falls-below-request/nightly
objects:
  CronJob invalid-limit-falls-below-request/nightly: untouched
  Namespace invalid-limit-falls-below-request: untouched
