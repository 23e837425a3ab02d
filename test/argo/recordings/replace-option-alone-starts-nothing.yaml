argoCd: v3.5.1
scenario: f677536d3edb559d
applications:
  replace-option-alone-starts-nothing:
    sync: none
objects:
  ConfigMap replace-option-alone-starts-nothing/settings: untouched
  Deployment replace-option-alone-starts-nothing/web: untouched
  Namespace replace-option-alone-starts-nothing: untouched
byHand:
  applications:
    replace-option-alone-starts-nothing:
      sync: succeeded
  objects:
    ConfigMap replace-option-alone-starts-nothing/settings: untouched
    Deployment replace-option-alone-starts-nothing/web: untouched
    Namespace replace-option-alone-starts-nothing: untouched
