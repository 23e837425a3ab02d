argoCd: v3.5.1
scenario: c35c48a64abfe0a8
applications:
  env-value-becomes-reference:
    sync: succeeded
objects:
  Deployment env-value-becomes-reference/web:
    was: updated
    fields:
      /spec/template/spec/containers/0/env/0/value: null
      /spec/template/spec/containers/0/env/0/valueFrom: {fieldRef: {apiVersion: v1, fieldPath: metadata.name}}
    before:
      metadata: {}
      spec: {replicas: 1, selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}, spec: {containers: [{name: main, image: web:1, env: [{name: POD, value: x}], resources: {}, terminationMessagePath: /dev/termination-log, terminationMessagePolicy: File, imagePullPolicy: IfNotPresent}], restartPolicy: Always, terminationGracePeriodSeconds: 30, dnsPolicy: ClusterFirst, securityContext: {}, schedulerName: default-scheduler}}, strategy: {type: RollingUpdate, rollingUpdate: {maxUnavailable: 25%, maxSurge: 25%}}, revisionHistoryLimit: 10, progressDeadlineSeconds: 600}
  Namespace env-value-becomes-reference: untouched
