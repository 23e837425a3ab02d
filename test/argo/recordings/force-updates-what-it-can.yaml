argoCd: v3.5.1
scenario: 9f33b4cbb005a8ec
applications:
  force-updates-what-it-can:
    sync: succeeded
objects:
  Deployment force-updates-what-it-can/web:
    was: updated
    fields:
      /spec/template/spec/containers/0/image: web:2
    before:
      metadata: {annotations: {argocd.argoproj.io/sync-options: Force=true}}
      spec: {replicas: 1, selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}, spec: {containers: [{name: main, image: web:1, resources: {}, terminationMessagePath: /dev/termination-log, terminationMessagePolicy: File, imagePullPolicy: IfNotPresent}], restartPolicy: Always, terminationGracePeriodSeconds: 30, dnsPolicy: ClusterFirst, securityContext: {}, schedulerName: default-scheduler}}, strategy: {type: RollingUpdate, rollingUpdate: {maxUnavailable: 25%, maxSurge: 25%}}, revisionHistoryLimit: 10, progressDeadlineSeconds: 600}
  Namespace force-updates-what-it-can: untouched
