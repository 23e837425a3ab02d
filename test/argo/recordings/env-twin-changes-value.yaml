argoCd: v3.5.1
scenario: 373d53594742bf55
applications:
  env-twin-changes-value:
    sync: succeeded
objects:
  Deployment env-twin-changes-value/web:
    was: updated
    fields:
      /spec/template/spec/containers/0/env/0/value: third
      /spec/template/spec/containers/0/env/1/name: A
      /spec/template/spec/containers/0/env/1/value: second
      /spec/template/spec/containers/0/env/2/name: B
      /spec/template/spec/containers/0/env/2/value: b
    before:
      metadata: {}
      spec: {replicas: 1, selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}, spec: {containers: [{name: main, image: web:1, env: [{name: A, value: a}, {name: B, value: b}, {name: A, value: second}], resources: {}, terminationMessagePath: /dev/termination-log, terminationMessagePolicy: File, imagePullPolicy: IfNotPresent}], restartPolicy: Always, terminationGracePeriodSeconds: 30, dnsPolicy: ClusterFirst, securityContext: {}, schedulerName: default-scheduler}}, strategy: {type: RollingUpdate, rollingUpdate: {maxUnavailable: 25%, maxSurge: 25%}}, revisionHistoryLimit: 10, progressDeadlineSeconds: 600}
  Namespace env-twin-changes-value: untouched
