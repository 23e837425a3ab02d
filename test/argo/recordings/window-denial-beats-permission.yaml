argoCd: v3.5.1
scenario: 34b2ca370aff864b
applications:
  window-denial-beats-permission:
    sync: none
objects:
  ConfigMap window-denial-beats-permission/trigger: untouched
  Namespace window-denial-beats-permission: untouched
