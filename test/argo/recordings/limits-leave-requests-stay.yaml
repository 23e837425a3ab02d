argoCd: v3.5.1
scenario: 541464c16dedbca3
applications:
  limits-leave-requests-stay:
    sync: succeeded
objects:
  Deployment limits-leave-requests-stay/web:
    was: updated
    fields:
      /spec/template/spec/containers/0/resources/limits: null
    before:
      metadata: {}
      spec: {replicas: 1, selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}, spec: {containers: [{name: main, image: web:1, resources: {limits: {cpu: '1'}, requests: {cpu: 100m}}, terminationMessagePath: /dev/termination-log, terminationMessagePolicy: File, imagePullPolicy: IfNotPresent}], restartPolicy: Always, terminationGracePeriodSeconds: 30, dnsPolicy: ClusterFirst, securityContext: {}, schedulerName: default-scheduler}}, strategy: {type: RollingUpdate, rollingUpdate: {maxUnavailable: 25%, maxSurge: 25%}}, revisionHistoryLimit: 10, progressDeadlineSeconds: 600}
  Namespace limits-leave-requests-stay: untouched
