argoCd: v3.5.1
scenario: ba111ef38971864f
applications:
  reconciling-is-skipped-from-now:
    sync: none
objects:
  ConfigMap reconciling-is-skipped-from-now/trigger: untouched
  Namespace reconciling-is-skipped-from-now: untouched
