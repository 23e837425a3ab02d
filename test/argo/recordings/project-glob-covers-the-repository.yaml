argoCd: v3.5.1
scenario: 14f62d32258d0b88
applications:
  project-glob-covers-the-repository:
    sync: refused
objects:
  ConfigMap project-glob-covers-the-repository/trigger: untouched
  Namespace project-glob-covers-the-repository: untouched
byHand:
  applications:
    project-glob-covers-the-repository:
      sync: refused
  objects:
    ConfigMap project-glob-covers-the-repository/trigger: untouched
    Namespace project-glob-covers-the-repository: untouched
