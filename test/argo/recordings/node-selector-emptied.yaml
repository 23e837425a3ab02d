argoCd: v3.5.1
scenario: c59e3875795d1544
applications:
  node-selector-emptied:
    sync: succeeded
objects:
  Deployment node-selector-emptied/web:
    was: updated
    fields:
      /spec/template/spec/nodeSelector: null
    before:
      metadata: {}
      spec: {replicas: 1, selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}, spec: {containers: [{name: main, image: web:1, resources: {}, terminationMessagePath: /dev/termination-log, terminationMessagePolicy: File, imagePullPolicy: IfNotPresent}], restartPolicy: Always, terminationGracePeriodSeconds: 30, dnsPolicy: ClusterFirst, nodeSelector: {disk: ssd}, securityContext: {}, schedulerName: default-scheduler}}, strategy: {type: RollingUpdate, rollingUpdate: {maxUnavailable: 25%, maxSurge: 25%}}, revisionHistoryLimit: 10, progressDeadlineSeconds: 600}
  Namespace node-selector-emptied: untouched
