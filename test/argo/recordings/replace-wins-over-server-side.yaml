argoCd: v3.5.1
scenario: c4cf46057e571e5b
applications:
  replace-wins-over-server-side:
    sync: succeeded
objects:
  Deployment replace-wins-over-server-side/web:
    was: updated
    fields:
      /spec/strategy/rollingUpdate: null
      /spec/strategy/type: Recreate
    before:
      metadata: {annotations: {argocd.argoproj.io/sync-options: Replace=true}}
      spec: {replicas: 1, selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}, spec: {containers: [{name: main, image: web:1, resources: {}, terminationMessagePath: /dev/termination-log, terminationMessagePolicy: File, imagePullPolicy: IfNotPresent}], restartPolicy: Always, terminationGracePeriodSeconds: 30, dnsPolicy: ClusterFirst, securityContext: {}, schedulerName: default-scheduler}}, strategy: {type: RollingUpdate, rollingUpdate: {maxUnavailable: 25%, maxSurge: 25%}}, revisionHistoryLimit: 10, progressDeadlineSeconds: 600}
  Namespace replace-wins-over-server-side: untouched
