argoCd: v3.5.1
scenario: 79a5f4542267ed60
applications:
  custom-rule-forbids-the-change:
    sync: failed
    failedAt:
      - Gadget custom-rule-forbids-the-change/one
objects:
  CustomResourceDefinition gadgets.custom-rule-forbids-the-change.example.test: untouched
  Gadget custom-rule-forbids-the-change/one: untouched
  Namespace custom-rule-forbids-the-change: untouched
