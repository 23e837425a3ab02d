argoCd: v3.5.1
scenario: b21cbdf7d5661187
applications:
  ssa-turned-off-as-a-key-leaves:
    sync: succeeded
objects:
  ConfigMap ssa-turned-off-as-a-key-leaves/settings:
    was: updated
    fields:
      /data/a: '3'
    before:
      metadata: {}
      data: {a: '1', b: '2'}
  Namespace ssa-turned-off-as-a-key-leaves: untouched
