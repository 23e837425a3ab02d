argoCd: v3.5.1
scenario: 7f154ddc693f1744
applications:
  null-label-leaves:
    sync: succeeded
objects:
  ConfigMap null-label-leaves/settings:
    was: updated
    fields:
      /metadata/labels/tier: null
    before:
      metadata: {labels: {team: a, tier: web}}
      data: {key: value}
  Namespace null-label-leaves: untouched
