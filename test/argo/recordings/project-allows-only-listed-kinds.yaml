argoCd: v3.5.1
scenario: '6455494747942807'
applications:
  project-allows-only-listed-kinds:
    sync: succeeded
objects:
  ConfigMap project-allows-only-listed-kinds/more: created
  ConfigMap project-allows-only-listed-kinds/trigger:
    was: updated
    fields:
      /data/version: '2'
    before:
      metadata: {}
      data: {version: '1'}
  Namespace project-allows-only-listed-kinds: untouched
