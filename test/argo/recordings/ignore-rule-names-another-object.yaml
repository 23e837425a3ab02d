argoCd: v3.5.1
scenario: 34ebb80a718d5e6c
applications:
  ignore-rule-names-another-object:
    sync: succeeded
objects:
  Deployment ignore-rule-names-another-object/web:
    was: updated
    fields:
      /spec/replicas: 5
    before:
      metadata: {}
      spec: {replicas: 2, selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}, spec: {containers: [{name: main, image: web:1, resources: {}, terminationMessagePath: /dev/termination-log, terminationMessagePolicy: File, imagePullPolicy: IfNotPresent}], restartPolicy: Always, terminationGracePeriodSeconds: 30, dnsPolicy: ClusterFirst, securityContext: {}, schedulerName: default-scheduler}}, strategy: {type: RollingUpdate, rollingUpdate: {maxUnavailable: 25%, maxSurge: 25%}}, revisionHistoryLimit: 10, progressDeadlineSeconds: 600}
  Namespace ignore-rule-names-another-object: untouched
