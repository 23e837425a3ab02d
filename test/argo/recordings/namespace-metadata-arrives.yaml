argoCd: v3.5.1
scenario: fd680486a0366b9d
applications:
  namespace-metadata-arrives:
    sync: succeeded
objects:
  ConfigMap namespace-metadata-arrives-b/settings: untouched
  Namespace namespace-metadata-arrives: untouched
  Namespace namespace-metadata-arrives-b:
    was: updated
    fields:
      /metadata/annotations: {argocd.argoproj.io/sync-options: ServerSideApply=true, owner: x}
    before:
      metadata: {labels: {kubernetes.io/metadata.name: namespace-metadata-arrives-b}}
      spec: {finalizers: [kubernetes]}
