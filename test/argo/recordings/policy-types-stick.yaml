argoCd: v3.5.1
scenario: 198f9a26df80f13e
applications:
  policy-types-stick:
    sync: succeeded
objects:
  Namespace policy-types-stick: untouched
  NetworkPolicy policy-types-stick/web:
    was: updated
    fields:
      /spec/egress: null
    before:
      metadata: {}
      spec: {podSelector: {}, ingress: [{}], egress: [{ports: [{protocol: TCP, port: 53}]}], policyTypes: [Ingress, Egress]}
