argoCd: v3.5.1
scenario: 34745e1029d83bb0
applications:
  large-config-map-arrives:
    sync: failed
    failedAt:
      - ConfigMap large-config-map-arrives/large
objects:
  ConfigMap large-config-map-arrives/trigger:
    was: updated
    fields:
      /data/version: '2'
    before:
      metadata: {}
      data: {version: '1'}
  Namespace large-config-map-arrives: untouched
