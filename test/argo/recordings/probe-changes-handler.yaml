argoCd: v3.5.1
scenario: 8fa5ac97450ae0b7
applications:
  probe-changes-handler:
    sync: succeeded
objects:
  Deployment probe-changes-handler/web:
    was: updated
    fields:
      /spec/template/spec/containers/0/readinessProbe/httpGet: null
      /spec/template/spec/containers/0/readinessProbe/tcpSocket: {port: 80}
    before:
      metadata: {}
      spec: {replicas: 1, selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}, spec: {containers: [{name: main, image: web:1, resources: {}, readinessProbe: {httpGet: {path: /, port: 80, scheme: HTTP}, timeoutSeconds: 1, periodSeconds: 10, successThreshold: 1, failureThreshold: 3}, terminationMessagePath: /dev/termination-log, terminationMessagePolicy: File, imagePullPolicy: IfNotPresent}], restartPolicy: Always, terminationGracePeriodSeconds: 30, dnsPolicy: ClusterFirst, securityContext: {}, schedulerName: default-scheduler}}, strategy: {type: RollingUpdate, rollingUpdate: {maxUnavailable: 25%, maxSurge: 25%}}, revisionHistoryLimit: 10, progressDeadlineSeconds: 600}
  Namespace probe-changes-handler: untouched
