argoCd: v3.5.1
scenario: 78313092b3ed2957
applications:
  env-inserted-and-reordered:
    sync: succeeded
objects:
  Deployment env-inserted-and-reordered/web:
    was: updated
    fields:
      /spec/template/spec/containers/0/env: [{name: C, value: c}, {name: D, value: d}, {name: A, value: a}, {name: B, value: b}]
    before:
      metadata: {}
      spec: {replicas: 1, selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}, spec: {containers: [{name: main, image: web:1, env: [{name: A, value: a}, {name: B, value: b}, {name: C, value: c}], resources: {}, terminationMessagePath: /dev/termination-log, terminationMessagePolicy: File, imagePullPolicy: IfNotPresent}], restartPolicy: Always, terminationGracePeriodSeconds: 30, dnsPolicy: ClusterFirst, securityContext: {}, schedulerName: default-scheduler}}, strategy: {type: RollingUpdate, rollingUpdate: {maxUnavailable: 25%, maxSurge: 25%}}, revisionHistoryLimit: 10, progressDeadlineSeconds: 600}
  Namespace env-inserted-and-reordered: untouched
