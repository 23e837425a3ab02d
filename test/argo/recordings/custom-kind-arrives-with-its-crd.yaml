argoCd: v3.5.1
scenario: cf06d126c7d5bf2b
applications:
  custom-kind-arrives-with-its-crd:
    sync: succeeded
objects:
  ConfigMap custom-kind-arrives-with-its-crd/trigger:
    was: updated
    fields:
      /data/version: "2"
    before:
      metadata: {}
      data: { version: "1" }
  CustomResourceDefinition gadgets.custom-kind-arrives-with-its-crd.example.test: created
  Gadget custom-kind-arrives-with-its-crd/one: created
  Namespace custom-kind-arrives-with-its-crd: untouched
