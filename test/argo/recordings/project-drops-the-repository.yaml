argoCd: v3.5.1
scenario: bd0f924d9e2578e6
applications:
  project-drops-the-repository:
    sync: refused
objects:
  ConfigMap project-drops-the-repository/trigger: untouched
  Namespace project-drops-the-repository: untouched
byHand:
  applications:
    project-drops-the-repository:
      sync: refused
  objects:
    ConfigMap project-drops-the-repository/trigger: untouched
    Namespace project-drops-the-repository: untouched
