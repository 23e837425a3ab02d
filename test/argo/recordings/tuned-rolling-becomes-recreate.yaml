argoCd: v3.5.1
scenario: ab2a66aec99ac507
applications:
  tuned-rolling-becomes-recreate:
    sync: succeeded
objects:
  Deployment tuned-rolling-becomes-recreate/web:
    was: updated
    fields:
      /spec/strategy/rollingUpdate: null
      /spec/strategy/type: Recreate
    before:
      metadata: {}
      spec: {replicas: 1, selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}, spec: {containers: [{name: main, image: web:1, resources: {}, terminationMessagePath: /dev/termination-log, terminationMessagePolicy: File, imagePullPolicy: IfNotPresent}], restartPolicy: Always, terminationGracePeriodSeconds: 30, dnsPolicy: ClusterFirst, securityContext: {}, schedulerName: default-scheduler}}, strategy: {type: RollingUpdate, rollingUpdate: {maxUnavailable: 25%, maxSurge: 2}}, revisionHistoryLimit: 10, progressDeadlineSeconds: 600}
  Namespace tuned-rolling-becomes-recreate: untouched
