argoCd: v3.5.1
scenario: 522d8c642689e93c
applications:
  pull-policy-sticks-after-latest:
    sync: succeeded
objects:
  Deployment pull-policy-sticks-after-latest/web:
    was: updated
    fields:
      /spec/template/spec/containers/0/image: web:2
    before:
      metadata: {}
      spec: {replicas: 1, selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}, spec: {containers: [{name: main, image: web:latest, resources: {}, terminationMessagePath: /dev/termination-log, terminationMessagePolicy: File, imagePullPolicy: Always}], restartPolicy: Always, terminationGracePeriodSeconds: 30, dnsPolicy: ClusterFirst, securityContext: {}, schedulerName: default-scheduler}}, strategy: {type: RollingUpdate, rollingUpdate: {maxUnavailable: 25%, maxSurge: 25%}}, revisionHistoryLimit: 10, progressDeadlineSeconds: 600}
  Namespace pull-policy-sticks-after-latest: untouched
