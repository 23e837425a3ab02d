argoCd: v3.5.1
scenario: 5f93c0ff5c23de4f
applications:
  target-port-sticks-to-its-item:
    sync: succeeded
objects:
  Namespace target-port-sticks-to-its-item: untouched
  Service target-port-sticks-to-its-item/web:
    was: updated
    fields:
      /spec/ports/0/port: 8080
      /spec/ports/0/targetPort: 8080
    before:
      metadata: {}
      spec: {ports: [{name: http, protocol: TCP, port: 80, targetPort: 80}], selector: {app: web}, type: ClusterIP, sessionAffinity: None, internalTrafficPolicy: Cluster}
