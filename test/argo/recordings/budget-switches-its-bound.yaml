argoCd: v3.5.1
scenario: b959984998eb92fb
applications:
  budget-switches-its-bound:
    sync: succeeded
objects:
  Namespace budget-switches-its-bound: untouched
  PodDisruptionBudget budget-switches-its-bound/web:
    was: updated
    fields:
      /spec/maxUnavailable: 25%
      /spec/minAvailable: null
      /spec/selector/matchLabels/tier: null
    before:
      metadata: {}
      spec: {minAvailable: 1, selector: {matchLabels: {app: web, tier: a}}}
