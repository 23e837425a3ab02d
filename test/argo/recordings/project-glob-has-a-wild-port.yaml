argoCd: v3.5.1
scenario: 16c4c67087d92bfc
applications:
  project-glob-has-a-wild-port:
    sync: refused
objects:
  ConfigMap project-glob-has-a-wild-port/trigger: untouched
  Namespace project-glob-has-a-wild-port: untouched
byHand:
  applications:
    project-glob-has-a-wild-port:
      sync: refused
  objects:
    ConfigMap project-glob-has-a-wild-port/trigger: untouched
    Namespace project-glob-has-a-wild-port: untouched
