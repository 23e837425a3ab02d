argoCd: v3.5.1
scenario: 287ca6ef9a21e988
applications:
  session-affinity-leaves:
    sync: succeeded
objects:
  Namespace session-affinity-leaves: untouched
  Service session-affinity-leaves/web:
    was: updated
    fields:
      /spec/sessionAffinity: None
      /spec/sessionAffinityConfig: null
    before:
      metadata: {}
      spec: {ports: [{protocol: TCP, port: 80, targetPort: 80}], selector: {app: web}, type: ClusterIP, sessionAffinity: ClientIP, sessionAffinityConfig: {clientIP: {timeoutSeconds: 10800}}, internalTrafficPolicy: Cluster}
