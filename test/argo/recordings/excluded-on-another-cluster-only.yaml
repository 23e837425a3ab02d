argoCd: v3.5.1
scenario: 98ca38ac7776769d
applications:
  excluded-on-another-cluster-only:
    sync: succeeded
objects:
  Namespace excluded-on-another-cluster-only: untouched
  Service excluded-on-another-cluster-only/web:
    was: updated
    fields:
      /spec/selector/app: shop
    before:
      metadata: {}
      spec: {ports: [{protocol: TCP, port: 80, targetPort: 80}], selector: {app: web}, type: ClusterIP, sessionAffinity: None, internalTrafficPolicy: Cluster}
