argoCd: v3.5.1
scenario: 05c5a7b47102a373
applications:
  respected-jq-keeps-the-image:
    sync: succeeded
objects:
  Deployment respected-jq-keeps-the-image/web:
    was: updated
    fields:
      /spec/replicas: 2
    before:
      metadata: {}
      spec: {replicas: 1, selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}, spec: {containers: [{name: main, image: web:1, resources: {}, terminationMessagePath: /dev/termination-log, terminationMessagePolicy: File, imagePullPolicy: IfNotPresent}], restartPolicy: Always, terminationGracePeriodSeconds: 30, dnsPolicy: ClusterFirst, securityContext: {}, schedulerName: default-scheduler}}, strategy: {type: RollingUpdate, rollingUpdate: {maxUnavailable: 25%, maxSurge: 25%}}, revisionHistoryLimit: 10, progressDeadlineSeconds: 600}
  Namespace respected-jq-keeps-the-image: untouched
