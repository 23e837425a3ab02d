argoCd: v3.5.1
scenario: 9f36c4bbcb008f8a
applications:
  project-negates-the-destination:
    sync: refused
objects:
  ConfigMap project-negates-the-destination/trigger: untouched
  Namespace project-negates-the-destination: untouched
byHand:
  applications:
    project-negates-the-destination:
      sync: refused
  objects:
    ConfigMap project-negates-the-destination/trigger: untouched
    Namespace project-negates-the-destination: untouched
