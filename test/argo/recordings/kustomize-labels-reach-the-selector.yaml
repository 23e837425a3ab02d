argoCd: v3.5.1
scenario: 77a6fec9b46efa34
applications:
  kustomize-labels-reach-the-selector:
    sync: failed
    failedAt:
      - Deployment kustomize-labels-reach-the-selector/web
objects:
  Deployment kustomize-labels-reach-the-selector/web: untouched
  Namespace kustomize-labels-reach-the-selector: untouched
  Service kustomize-labels-reach-the-selector/web:
    was: updated
    fields:
      /metadata/labels: {team: a}
      /spec/selector/team: a
    before:
      metadata: {}
      spec: {ports: [{protocol: TCP, port: 80, targetPort: 80}], selector: {app: web}, type: ClusterIP, sessionAffinity: None, internalTrafficPolicy: Cluster}
