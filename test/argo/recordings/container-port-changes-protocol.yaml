argoCd: v3.5.1
scenario: 1519dfd84024d48e
applications:
  container-port-changes-protocol:
    sync: succeeded
objects:
  Deployment container-port-changes-protocol/web:
    was: updated
    fields:
      /spec/template/spec/containers/0/ports/0/protocol: UDP
    before:
      metadata: {}
      spec: {replicas: 1, selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}, spec: {containers: [{name: main, image: web:1, ports: [{containerPort: 514, protocol: TCP}], resources: {}, terminationMessagePath: /dev/termination-log, terminationMessagePolicy: File, imagePullPolicy: IfNotPresent}], restartPolicy: Always, terminationGracePeriodSeconds: 30, dnsPolicy: ClusterFirst, securityContext: {}, schedulerName: default-scheduler}}, strategy: {type: RollingUpdate, rollingUpdate: {maxUnavailable: 25%, maxSurge: 25%}}, revisionHistoryLimit: 10, progressDeadlineSeconds: 600}
  Namespace container-port-changes-protocol: untouched
