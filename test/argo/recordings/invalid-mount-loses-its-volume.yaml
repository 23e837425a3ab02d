argoCd: v3.5.1
scenario: 528b8351a97b641c
applications:
  invalid-mount-loses-its-volume:
    sync: failed
    failedAt:
      - Deployment invalid-mount-loses-its-volume/web
objects:
  Deployment invalid-mount-loses-its-volume/web: untouched
  Namespace invalid-mount-loses-its-volume: untouched
