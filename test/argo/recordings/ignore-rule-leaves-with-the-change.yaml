argoCd: v3.5.1
scenario: 9c954c76a2beaaf1
applications:
  ignore-rule-leaves-with-the-change:
    sync: succeeded
objects:
  Deployment ignore-rule-leaves-with-the-change/web:
    was: updated
    fields:
      /spec/replicas: 5
    before:
      metadata: {}
      spec: {replicas: 2, selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}, spec: {containers: [{name: main, image: web:1, resources: {}, terminationMessagePath: /dev/termination-log, terminationMessagePolicy: File, imagePullPolicy: IfNotPresent}], restartPolicy: Always, terminationGracePeriodSeconds: 30, dnsPolicy: ClusterFirst, securityContext: {}, schedulerName: default-scheduler}}, strategy: {type: RollingUpdate, rollingUpdate: {maxUnavailable: 25%, maxSurge: 25%}}, revisionHistoryLimit: 10, progressDeadlineSeconds: 600}
  Namespace ignore-rule-leaves-with-the-change: untouched
