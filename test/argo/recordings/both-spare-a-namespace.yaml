argoCd: v3.5.1
scenario: 48c4a28cd34114db
applications:
  both-spare-a-namespace:
    sync: succeeded
objects:
  Namespace both-spare-a-namespace: untouched
  Namespace both-spare-a-namespace-b:
    was: updated
    fields:
      /metadata/labels/tier: b
    before:
      metadata: {labels: {kubernetes.io/metadata.name: both-spare-a-namespace-b, tier: a}, annotations: {argocd.argoproj.io/sync-options: 'Force=true,Replace=true'}}
      spec: {finalizers: [kubernetes]}
