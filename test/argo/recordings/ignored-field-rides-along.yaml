argoCd: v3.5.1
scenario: 07c5fd0e2835f5fe
applications:
  ignored-field-rides-along:
    sync: succeeded
objects:
  ConfigMap ignored-field-rides-along/trigger:
    was: updated
    fields:
      /data/version: '2'
    before:
      metadata: {}
      data: {version: '1'}
  Deployment ignored-field-rides-along/web:
    was: updated
    fields:
      /spec/replicas: 5
    before:
      metadata: {}
      spec: {replicas: 2, selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}, spec: {containers: [{name: main, image: web:1, resources: {}, terminationMessagePath: /dev/termination-log, terminationMessagePolicy: File, imagePullPolicy: IfNotPresent}], restartPolicy: Always, terminationGracePeriodSeconds: 30, dnsPolicy: ClusterFirst, securityContext: {}, schedulerName: default-scheduler}}, strategy: {type: RollingUpdate, rollingUpdate: {maxUnavailable: 25%, maxSurge: 25%}}, revisionHistoryLimit: 10, progressDeadlineSeconds: 600}
  Namespace ignored-field-rides-along: untouched
