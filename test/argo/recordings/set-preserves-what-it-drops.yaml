argoCd: v3.5.1
scenario: e209889aa144da6b
applications:
  set-preserves-what-it-drops-blue:
    sync: none
    lifecycle: deleted
  set-preserves-what-it-drops-red:
    sync: none
objects:
  ConfigMap set-preserves-what-it-drops/red: untouched
  Namespace set-preserves-what-it-drops: untouched
  PersistentVolumeClaim set-preserves-what-it-drops/data: untouched
