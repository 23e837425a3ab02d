argoCd: v3.5.1
scenario: c176b740030b646f
applications:
  ssa-secret-data-key-leaves:
    sync: succeeded
objects:
  Namespace ssa-secret-data-key-leaves: untouched
  Secret ssa-secret-data-key-leaves/login:
    was: updated
    fields:
      /data/pass: null
    before:
      metadata: {}
      data: {pass: b2xkLXBhc3M=, user: YWRtaW4=}
      type: Opaque
