argoCd: v3.5.1
scenario: 4d308bd7c8a1c9ae
applications:
  every-object-is-renamed:
    sync: succeeded
objects:
  ConfigMap every-object-is-renamed/new-a: created
  ConfigMap every-object-is-renamed/new-b: created
  ConfigMap every-object-is-renamed/old-a: deleted
  ConfigMap every-object-is-renamed/old-b: deleted
  Namespace every-object-is-renamed: untouched
