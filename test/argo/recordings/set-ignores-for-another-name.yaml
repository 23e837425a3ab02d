argoCd: v3.5.1
scenario: c8fc19faebc1240b
applications:
  set-ignores-for-another-name-red:
    sync: succeeded
objects:
  ConfigMap set-ignores-for-another-name/red:
    was: updated
    fields:
      /data/key: next
    before:
      metadata: {}
      data: {key: value}
  Namespace set-ignores-for-another-name: untouched
