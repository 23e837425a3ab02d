argoCd: v3.5.1
scenario: 1306e4affca40fef
applications:
  container-port-twin-leaves:
    sync: succeeded
objects:
  DaemonSet container-port-twin-leaves/web:
    was: updated
    fields:
      /spec/template/spec/containers/0/ports: [{containerPort: 9100, protocol: TCP}, {containerPort: 514, protocol: TCP}]
    before:
      metadata: {}
      spec: {selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}, spec: {containers: [{name: main, image: web:1, ports: [{containerPort: 9100, protocol: TCP}, {containerPort: 514, protocol: TCP}, {containerPort: 514, protocol: UDP}], resources: {}, terminationMessagePath: /dev/termination-log, terminationMessagePolicy: File, imagePullPolicy: IfNotPresent}], restartPolicy: Always, terminationGracePeriodSeconds: 30, dnsPolicy: ClusterFirst, securityContext: {}, schedulerName: default-scheduler}}, updateStrategy: {type: RollingUpdate, rollingUpdate: {maxUnavailable: 1, maxSurge: 0}}, revisionHistoryLimit: 10}
  Namespace container-port-twin-leaves: untouched
