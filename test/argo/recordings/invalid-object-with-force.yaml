argoCd: v3.5.1
scenario: 1a8aecbb68140584
applications:
  invalid-object-with-force:
    sync: failed
    failedAt:
      - Deployment invalid-object-with-force/web
objects:
  Deployment invalid-object-with-force/web:
    was: recreated
    fields: {}
    before:
      metadata: {annotations: {argocd.argoproj.io/sync-options: Force=true}}
      spec: {replicas: 1, selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}, spec: {containers: [{name: main, image: web:1, resources: {}, terminationMessagePath: /dev/termination-log, terminationMessagePolicy: File, imagePullPolicy: IfNotPresent}], restartPolicy: Always, terminationGracePeriodSeconds: 30, dnsPolicy: ClusterFirst, securityContext: {}, schedulerName: default-scheduler}}, strategy: {type: RollingUpdate, rollingUpdate: {maxUnavailable: 25%, maxSurge: 25%}}, revisionHistoryLimit: 10, progressDeadlineSeconds: 600}
  Namespace invalid-object-with-force: untouched
