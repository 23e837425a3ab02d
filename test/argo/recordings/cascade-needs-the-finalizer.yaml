argoCd: v3.5.1
scenario: ee24f6e463c0ff04
applications:
  cascade-needs-the-finalizer:
    sync: none
    lifecycle: deleted
objects:
  Deployment cascade-needs-the-finalizer/web: untouched
  Namespace cascade-needs-the-finalizer: untouched
  PersistentVolumeClaim cascade-needs-the-finalizer/data: untouched
