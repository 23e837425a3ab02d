argoCd: v3.5.1
scenario: 16709f33c6aabfc8
applications:
  namespace-metadata-without-the-option:
    sync: succeeded
objects:
  ConfigMap namespace-metadata-without-the-option/trigger:
    was: updated
    fields:
      /data/version: '2'
    before:
      metadata: {}
      data: {version: '1'}
  Namespace namespace-metadata-without-the-option: untouched
