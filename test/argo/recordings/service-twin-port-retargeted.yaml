argoCd: v3.5.1
scenario: a80196f571fb2b06
applications:
  service-twin-port-retargeted:
    sync: succeeded
objects:
  Namespace service-twin-port-retargeted: untouched
  Service service-twin-port-retargeted/web:
    was: updated
    fields:
      /spec/ports/0/targetPort: 5353
    before:
      metadata: {}
      spec: {ports: [{name: tcp, protocol: TCP, port: 53, targetPort: 53}, {name: udp, protocol: UDP, port: 53, targetPort: 53}], selector: {app: web}, type: ClusterIP, sessionAffinity: None, internalTrafficPolicy: Cluster}
