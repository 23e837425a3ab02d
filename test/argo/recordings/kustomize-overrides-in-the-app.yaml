argoCd: v3.5.1
scenario: 06bccdebb5af03c2
applications:
  kustomize-overrides-in-the-app:
    sync: succeeded
objects:
  Deployment kustomize-overrides-in-the-app/web:
    was: updated
    fields:
      /spec/replicas: 4
      /spec/template/spec/containers/0/image: web:3
    before:
      metadata: {}
      spec: {replicas: 2, selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}, spec: {containers: [{name: main, image: web:2, resources: {}, terminationMessagePath: /dev/termination-log, terminationMessagePolicy: File, imagePullPolicy: IfNotPresent}], restartPolicy: Always, terminationGracePeriodSeconds: 30, dnsPolicy: ClusterFirst, securityContext: {}, schedulerName: default-scheduler}}, strategy: {type: RollingUpdate, rollingUpdate: {maxUnavailable: 25%, maxSurge: 25%}}, revisionHistoryLimit: 10, progressDeadlineSeconds: 600}
  Namespace kustomize-overrides-in-the-app: untouched
