argoCd: v3.5.1
scenario: 5a4bb3f991ac9c1a
applications:
  kustomize-generator-rolls-over:
    sync: succeeded
objects:
  ConfigMap kustomize-generator-rolls-over/settings-ck5fk26hc4: created
  ConfigMap kustomize-generator-rolls-over/settings-k4b9tgf9m9: deleted
  Deployment kustomize-generator-rolls-over/web:
    was: updated
    fields:
      /spec/template/spec/containers/0/envFrom/0/configMapRef/name: settings-ck5fk26hc4
    before:
      metadata: {}
      spec: {replicas: 1, selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}, spec: {containers: [{name: main, image: web:1, envFrom: [{configMapRef: {name: settings-k4b9tgf9m9}}], resources: {}, terminationMessagePath: /dev/termination-log, terminationMessagePolicy: File, imagePullPolicy: IfNotPresent}], restartPolicy: Always, terminationGracePeriodSeconds: 30, dnsPolicy: ClusterFirst, securityContext: {}, schedulerName: default-scheduler}}, strategy: {type: RollingUpdate, rollingUpdate: {maxUnavailable: 25%, maxSurge: 25%}}, revisionHistoryLimit: 10, progressDeadlineSeconds: 600}
  Namespace kustomize-generator-rolls-over: untouched
