argoCd: v3.5.1
scenario: 582c54b69fa8aa80
applications:
  shared-object-is-taken-over:
    sync: none
    manual: true
  shared-object-is-taken-over-b:
    sync: succeeded
objects:
  ConfigMap shared-object-is-taken-over/own: untouched
  ConfigMap shared-object-is-taken-over/settings:
    was: updated
    fields:
      /data/more: '1'
    before:
      metadata: {}
      data: {key: value}
  Namespace shared-object-is-taken-over: untouched
