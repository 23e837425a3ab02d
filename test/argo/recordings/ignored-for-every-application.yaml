argoCd: v3.5.1
scenario: 476de75710d3f0d1
applications:
  ignored-for-every-application:
    sync: none
objects:
  Deployment ignored-for-every-application/web: untouched
  Namespace ignored-for-every-application: untouched
byHand:
  applications:
    ignored-for-every-application:
      sync: succeeded
  objects:
    Deployment ignored-for-every-application/web:
      was: updated
      fields: {/spec/replicas: 5}
      before: {metadata: {}, spec: {replicas: 2, selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}, spec: {containers: [{name: main, image: web:1, resources: {}, terminationMessagePath: /dev/termination-log, terminationMessagePolicy: File, imagePullPolicy: IfNotPresent}], restartPolicy: Always, terminationGracePeriodSeconds: 30, dnsPolicy: ClusterFirst, securityContext: {}, schedulerName: default-scheduler}}, strategy: {type: RollingUpdate, rollingUpdate: {maxUnavailable: 25%, maxSurge: 25%}}, revisionHistoryLimit: 10, progressDeadlineSeconds: 600}}
    Namespace ignored-for-every-application: untouched
