argoCd: v3.5.1
scenario: e2aeb59933acd056
applications:
  invalid-schedule:
    sync: failed
    failedAt:
      - CronJob invalid-schedule/nightly
objects:
  CronJob invalid-schedule/nightly: untouched
  Namespace invalid-schedule: untouched
