argoCd: v3.5.1
scenario: bce70ae89f11f054
applications:
  load-balancer-becomes-internal:
    sync: succeeded
objects:
  Namespace load-balancer-becomes-internal: untouched
  Service load-balancer-becomes-internal/web:
    was: updated
    fields:
      /spec/allocateLoadBalancerNodePorts: null
      /spec/externalTrafficPolicy: null
      /spec/type: ClusterIP
    before:
      metadata: {}
      spec: {ports: [{protocol: TCP, port: 80, targetPort: 80}], selector: {app: web}, type: LoadBalancer, sessionAffinity: None, externalTrafficPolicy: Local, allocateLoadBalancerNodePorts: true, internalTrafficPolicy: Cluster}
