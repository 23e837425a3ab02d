argoCd: v3.5.1
scenario: 5a84c50721b763a7
applications:
  custom-rule-with-force:
    sync: succeeded
objects:
  CustomResourceDefinition gadgets.custom-rule-with-force.example.test: untouched
  Gadget custom-rule-with-force/one:
    was: recreated
    fields:
      /spec/region: south
    before:
      metadata: { annotations: { argocd.argoproj.io/sync-options: Force=true } }
      spec: { region: north }
  Namespace custom-rule-with-force: untouched
