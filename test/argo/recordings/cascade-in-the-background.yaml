argoCd: v3.5.1
scenario: df20b79786cce035
applications:
  cascade-in-the-background:
    sync: none
    lifecycle: deleted
objects:
  Deployment cascade-in-the-background/web: deleted
  Namespace cascade-in-the-background: untouched
  PersistentVolumeClaim cascade-in-the-background/data: deleted
