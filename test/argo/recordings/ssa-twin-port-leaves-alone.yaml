argoCd: v3.5.1
scenario: a94b43cae1c301f3
applications:
  ssa-twin-port-leaves-alone:
    sync: succeeded
objects:
  Namespace ssa-twin-port-leaves-alone: untouched
  Service ssa-twin-port-leaves-alone/web:
    was: updated
    fields:
      /spec/ports: [{name: tcp, protocol: TCP, port: 53, targetPort: 53}]
    before:
      metadata: {}
      spec: {ports: [{name: tcp, protocol: TCP, port: 53, targetPort: 53}, {name: udp, protocol: UDP, port: 53, targetPort: 53}], selector: {app: web}, type: ClusterIP, sessionAffinity: None, internalTrafficPolicy: Cluster}
