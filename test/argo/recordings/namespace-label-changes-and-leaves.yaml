argoCd: v3.5.1
scenario: 46955d1d0f680f49
applications:
  namespace-label-changes-and-leaves:
    sync: succeeded
objects:
  ConfigMap namespace-label-changes-and-leaves-b/settings: untouched
  Namespace namespace-label-changes-and-leaves: untouched
  Namespace namespace-label-changes-and-leaves-b:
    was: updated
    fields:
      /metadata/labels/team: null
      /metadata/labels/tier: b
    before:
      metadata: {labels: {kubernetes.io/metadata.name: namespace-label-changes-and-leaves-b, team: x, tier: a}, annotations: {argocd.argoproj.io/sync-options: ServerSideApply=true}}
      spec: {finalizers: [kubernetes]}
