argoCd: v3.5.1
scenario: 6065e9966ca057c4
applications:
  ssa-turned-on-as-a-key-leaves:
    sync: succeeded
objects:
  ConfigMap ssa-turned-on-as-a-key-leaves/settings:
    was: updated
    fields:
      /data/a: '3'
      /data/b: null
    before:
      metadata: {}
      data: {a: '1', b: '2'}
  Namespace ssa-turned-on-as-a-key-leaves: untouched
