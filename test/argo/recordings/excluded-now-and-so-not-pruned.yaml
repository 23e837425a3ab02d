argoCd: v3.5.1
scenario: abb61f2a507624aa
applications:
  excluded-now-and-so-not-pruned:
    sync: succeeded
objects:
  ConfigMap excluded-now-and-so-not-pruned/trigger:
    was: updated
    fields:
      /data/version: '2'
    before:
      metadata: {}
      data: {version: '1'}
  CronJob excluded-now-and-so-not-pruned/nightly: untouched
  Namespace excluded-now-and-so-not-pruned: untouched
