argoCd: v3.5.1
scenario: 57595c5731162c7d
applications:
  recreate-becomes-rolling:
    sync: succeeded
objects:
  Deployment recreate-becomes-rolling/web:
    was: updated
    fields:
      /spec/strategy/rollingUpdate: {maxUnavailable: 25%, maxSurge: 25%}
      /spec/strategy/type: RollingUpdate
    before:
      metadata: {}
      spec: {replicas: 1, selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}, spec: {containers: [{name: main, image: web:1, resources: {}, terminationMessagePath: /dev/termination-log, terminationMessagePolicy: File, imagePullPolicy: IfNotPresent}], restartPolicy: Always, terminationGracePeriodSeconds: 30, dnsPolicy: ClusterFirst, securityContext: {}, schedulerName: default-scheduler}}, strategy: {type: Recreate}, revisionHistoryLimit: 10, progressDeadlineSeconds: 600}
  Namespace recreate-becomes-rolling: untouched
