argoCd: v3.5.1
scenario: 8cce1be579e1d7de
applications:
  custom-kind-leaves-with-its-crd:
    sync: succeeded
objects:
  ConfigMap custom-kind-leaves-with-its-crd/trigger:
    was: updated
    fields:
      /data/version: "2"
    before:
      metadata: {}
      data: { version: "1" }
  CustomResourceDefinition gadgets.custom-kind-leaves-with-its-crd.example.test: untouched
  Gadget custom-kind-leaves-with-its-crd/one: deleted
  Namespace custom-kind-leaves-with-its-crd: untouched
