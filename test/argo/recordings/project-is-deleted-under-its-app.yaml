argoCd: v3.5.1
scenario: f58615b91b79137e
applications:
  project-is-deleted-under-its-app:
    sync: refused
objects:
  ConfigMap project-is-deleted-under-its-app/trigger: untouched
  Namespace project-is-deleted-under-its-app: untouched
byHand:
  applications:
    project-is-deleted-under-its-app:
      sync: refused
  objects:
    ConfigMap project-is-deleted-under-its-app/trigger: untouched
    Namespace project-is-deleted-under-its-app: untouched
