argoCd: v3.5.1
scenario: 383b23eaa3c44f64
applications:
  excluded-now-and-so-not-updated:
    sync: none
objects:
  ConfigMap excluded-now-and-so-not-updated/settings: untouched
  CronJob excluded-now-and-so-not-updated/nightly: untouched
  Namespace excluded-now-and-so-not-updated: untouched
byHand:
  applications:
    excluded-now-and-so-not-updated:
      sync: succeeded
  objects:
    ConfigMap excluded-now-and-so-not-updated/settings: untouched
    CronJob excluded-now-and-so-not-updated/nightly: untouched
    Namespace excluded-now-and-so-not-updated: untouched
