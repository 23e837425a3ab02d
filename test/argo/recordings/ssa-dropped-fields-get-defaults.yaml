argoCd: v3.5.1
scenario: 404603ddf509f9f3
applications:
  ssa-dropped-fields-get-defaults:
    sync: succeeded
objects:
  Deployment ssa-dropped-fields-get-defaults/web:
    was: updated
    fields:
      /spec/minReadySeconds: null
      /spec/replicas: 1
      /spec/template/spec/containers/0/image: web:1
    before:
      metadata: {}
      spec: {replicas: 4, selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}, spec: {containers: [{name: main, image: web:0, resources: {}, terminationMessagePath: /dev/termination-log, terminationMessagePolicy: File, imagePullPolicy: IfNotPresent}], restartPolicy: Always, terminationGracePeriodSeconds: 30, dnsPolicy: ClusterFirst, securityContext: {}, schedulerName: default-scheduler}}, strategy: {type: RollingUpdate, rollingUpdate: {maxUnavailable: 25%, maxSurge: 25%}}, minReadySeconds: 10, revisionHistoryLimit: 10, progressDeadlineSeconds: 600}
  Namespace ssa-dropped-fields-get-defaults: untouched
