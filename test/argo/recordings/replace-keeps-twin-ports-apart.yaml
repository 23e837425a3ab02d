argoCd: v3.5.1
scenario: 65abc4d66eeeff5c
applications:
  replace-keeps-twin-ports-apart:
    sync: none
objects:
  Namespace replace-keeps-twin-ports-apart: untouched
  Service replace-keeps-twin-ports-apart/web: untouched
byHand:
  applications:
    replace-keeps-twin-ports-apart:
      sync: succeeded
  objects:
    Namespace replace-keeps-twin-ports-apart: untouched
    Service replace-keeps-twin-ports-apart/web:
      was: updated
      fields: {/spec/ports: [{name: tcp, protocol: TCP, port: 53, targetPort: 53}, {name: udp, protocol: UDP, port: 53, targetPort: 53}]}
      before: {metadata: {annotations: {argocd.argoproj.io/sync-options: Replace=true}}, spec: {ports: [{name: tcp, protocol: TCP, port: 53, targetPort: 53}], selector: {app: web}, type: ClusterIP, sessionAffinity: None, internalTrafficPolicy: Cluster}}
