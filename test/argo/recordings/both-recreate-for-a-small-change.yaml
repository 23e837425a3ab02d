argoCd: v3.5.1
scenario: 8134036663ba59b4
applications:
  both-recreate-for-a-small-change:
    sync: succeeded
objects:
  Deployment both-recreate-for-a-small-change/web:
    was: recreated
    fields:
      /spec/replicas: 2
    before:
      metadata: {annotations: {argocd.argoproj.io/sync-options: 'Force=true,Replace=true'}}
      spec: {replicas: 1, selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}, spec: {containers: [{name: main, image: web:1, resources: {}, terminationMessagePath: /dev/termination-log, terminationMessagePolicy: File, imagePullPolicy: IfNotPresent}], restartPolicy: Always, terminationGracePeriodSeconds: 30, dnsPolicy: ClusterFirst, securityContext: {}, schedulerName: default-scheduler}}, strategy: {type: RollingUpdate, rollingUpdate: {maxUnavailable: 25%, maxSurge: 25%}}, revisionHistoryLimit: 10, progressDeadlineSeconds: 600}
  Namespace both-recreate-for-a-small-change: untouched
