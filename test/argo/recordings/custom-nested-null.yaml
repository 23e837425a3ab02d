argoCd: v3.5.1
scenario: 8a258be2de18f9e9
applications:
  custom-nested-null:
    sync: succeeded
objects:
  CustomResourceDefinition gadgets.custom-nested-null.example.test: untouched
  Gadget custom-nested-null/one:
    was: updated
    fields:
      /spec/tls/renew: null
    before:
      metadata: {}
      spec: { tls: { issuer: ca, renew: { days: 30 } } }
  Namespace custom-nested-null: untouched
