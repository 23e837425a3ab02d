argoCd: v3.5.1
scenario: fc2d1b40acb2b86b
applications:
  path-moves-to-another-folder:
    sync: succeeded
objects:
  ConfigMap path-moves-to-another-folder/settings: created
  Deployment path-moves-to-another-folder/web:
    was: updated
    fields:
      /spec/template/spec/containers/0/image: web:2
    before:
      metadata: {}
      spec: {replicas: 1, selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}, spec: {containers: [{name: main, image: web:1, resources: {}, terminationMessagePath: /dev/termination-log, terminationMessagePolicy: File, imagePullPolicy: IfNotPresent}], restartPolicy: Always, terminationGracePeriodSeconds: 30, dnsPolicy: ClusterFirst, securityContext: {}, schedulerName: default-scheduler}}, strategy: {type: RollingUpdate, rollingUpdate: {maxUnavailable: 25%, maxSurge: 25%}}, revisionHistoryLimit: 10, progressDeadlineSeconds: 600}
  Namespace path-moves-to-another-folder: untouched
  Service path-moves-to-another-folder/web: deleted
