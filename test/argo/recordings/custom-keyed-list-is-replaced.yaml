argoCd: v3.5.1
scenario: 54ae0049aefddb9c
applications:
  custom-keyed-list-is-replaced:
    sync: succeeded
objects:
  CustomResourceDefinition gadgets.custom-keyed-list-is-replaced.example.test: untouched
  Gadget custom-keyed-list-is-replaced/one:
    was: updated
    fields:
      /spec/routes/0/weight: 1
      /spec/routes/1/host: c
      /spec/routes/1/name: c
    before:
      metadata: {}
      spec: { routes: [{ name: a, weight: 5 }, { name: b, weight: 1 }] }
  Namespace custom-keyed-list-is-replaced: untouched
