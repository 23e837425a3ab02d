argoCd: v3.5.1
scenario: 236e135c7e0e094b
applications:
  immutable-daemon-set-selector:
    sync: failed
    failedAt:
      - DaemonSet immutable-daemon-set-selector/web
objects:
  DaemonSet immutable-daemon-set-selector/web: untouched
  Namespace immutable-daemon-set-selector: untouched
