argoCd: v3.5.1
scenario: ff58f3057520f5c5
applications:
  replace-resets-a-sticky-default:
    sync: succeeded
objects:
  Deployment replace-resets-a-sticky-default/web:
    was: updated
    fields:
      /spec/template/spec/containers/0/image: web:2
      /spec/template/spec/containers/0/imagePullPolicy: IfNotPresent
    before:
      metadata: {annotations: {argocd.argoproj.io/sync-options: Replace=true}}
      spec: {replicas: 1, selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}, spec: {containers: [{name: main, image: web:latest, resources: {}, terminationMessagePath: /dev/termination-log, terminationMessagePolicy: File, imagePullPolicy: Always}], restartPolicy: Always, terminationGracePeriodSeconds: 30, dnsPolicy: ClusterFirst, securityContext: {}, schedulerName: default-scheduler}}, strategy: {type: RollingUpdate, rollingUpdate: {maxUnavailable: 25%, maxSurge: 25%}}, revisionHistoryLimit: 10, progressDeadlineSeconds: 600}
  Namespace replace-resets-a-sticky-default: untouched
