argoCd: v3.5.1
scenario: 5399ac1e81614498
applications:
  replace-of-all-spares-a-service:
    sync: succeeded
objects:
  ConfigMap replace-of-all-spares-a-service/trigger:
    was: updated
    fields:
      /data/version: "2"
    before:
      metadata: {}
      data: { version: "1" }
  Namespace replace-of-all-spares-a-service: untouched
  Service replace-of-all-spares-a-service/web: untouched
