argoCd: v3.5.1
scenario: 477ecfff11b57ad7
applications:
  service-becomes-external-name:
    sync: succeeded
objects:
  Namespace service-becomes-external-name: untouched
  Service service-becomes-external-name/web:
    was: updated
    fields:
      /spec/externalName: db.example.test
      /spec/internalTrafficPolicy: null
      /spec/selector: null
      /spec/type: ExternalName
    before:
      metadata: {}
      spec: {ports: [{protocol: TCP, port: 80, targetPort: 80}], selector: {app: web}, type: ClusterIP, sessionAffinity: None, internalTrafficPolicy: Cluster}
