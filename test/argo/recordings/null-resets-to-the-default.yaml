argoCd: v3.5.1
scenario: 65c9e7d3b576f704
applications:
  null-resets-to-the-default:
    sync: succeeded
objects:
  Deployment null-resets-to-the-default/web:
    was: updated
    fields:
      /spec/revisionHistoryLimit: 10
      /spec/template/spec/terminationGracePeriodSeconds: 30
    before:
      metadata: {}
      spec: {replicas: 1, selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}, spec: {containers: [{name: main, image: web:1, resources: {}, terminationMessagePath: /dev/termination-log, terminationMessagePolicy: File, imagePullPolicy: IfNotPresent}], restartPolicy: Always, terminationGracePeriodSeconds: 5, dnsPolicy: ClusterFirst, securityContext: {}, schedulerName: default-scheduler}}, strategy: {type: RollingUpdate, rollingUpdate: {maxUnavailable: 25%, maxSurge: 25%}}, revisionHistoryLimit: 3, progressDeadlineSeconds: 600}
  Namespace null-resets-to-the-default: untouched
