argoCd: v3.5.1
scenario: a130dda264944bc1
applications:
  later-source-stops-overriding:
    sync: succeeded
objects:
  ConfigMap later-source-stops-overriding/settings:
    was: updated
    fields:
      /data/level: info
      /data/trace: null
    before:
      metadata: {}
      data: {level: debug, trace: 'on'}
  Namespace later-source-stops-overriding: untouched
  Service later-source-stops-overriding/web: untouched
