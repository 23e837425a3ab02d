argoCd: v3.5.1
scenario: a7ed0c51313c9f5d
applications:
  custom-field-returns-to-default:
    sync: succeeded
objects:
  CustomResourceDefinition gadgets.custom-field-returns-to-default.example.test: untouched
  Gadget custom-field-returns-to-default/one:
    was: updated
    fields:
      /spec/tier: basic
    before:
      metadata: {}
      spec: { size: s, tier: gold }
  Namespace custom-field-returns-to-default: untouched
