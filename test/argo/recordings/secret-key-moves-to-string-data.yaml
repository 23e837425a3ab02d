argoCd: v3.5.1
scenario: 500961dfa9231609
applications:
  secret-key-moves-to-string-data:
    sync: succeeded
objects:
  Namespace secret-key-moves-to-string-data: untouched
  Secret secret-key-moves-to-string-data/login:
    was: updated
    fields:
      /data/pass: bmV3LXBhc3M=
    before:
      metadata: {}
      data: {pass: b2xkLXBhc3M=, user: YWRtaW4=}
      type: Opaque
