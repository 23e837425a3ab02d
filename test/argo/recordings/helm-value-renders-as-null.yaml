argoCd: v3.5.1
scenario: f6b5b5f41e379015
applications:
  helm-value-renders-as-null:
    sync: succeeded
objects:
  ConfigMap helm-value-renders-as-null/helm-value-renders-as-null-settings:
    was: updated
    fields:
      /data/level: null
    before:
      metadata: {}
      data: {fixed: text, level: info}
  Namespace helm-value-renders-as-null: untouched
