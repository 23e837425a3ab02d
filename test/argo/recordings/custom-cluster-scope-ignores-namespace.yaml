argoCd: v3.5.1
scenario: 8cb9806be0d521e3
applications:
  custom-cluster-scope-ignores-namespace:
    sync: succeeded
objects:
  CustomResourceDefinition gadgets.custom-cluster-scope-ignores-namespace.example.test: untouched
  Gadget one:
    was: updated
    fields:
      /spec/size: m
    before:
      metadata: {}
      spec: { size: s }
  Namespace custom-cluster-scope-ignores-namespace: untouched
