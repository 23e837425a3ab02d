argoCd: v3.5.1
scenario: d97555568a52983f
applications:
  custom-value-outside-its-enum:
    sync: failed
    failedAt:
      - Gadget custom-value-outside-its-enum/one
objects:
  CustomResourceDefinition gadgets.custom-value-outside-its-enum.example.test: untouched
  Gadget custom-value-outside-its-enum/one: untouched
  Namespace custom-value-outside-its-enum: untouched
