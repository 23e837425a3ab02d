argoCd: v3.5.1
scenario: a60c4bd304f84909
applications:
  valid-request-equals-its-limit:
    sync: succeeded
objects:
  Deployment valid-request-equals-its-limit/web:
    was: updated
    fields:
      /spec/template/spec/containers/0/resources/requests/cpu: 1500m
    before:
      metadata: {}
      spec: {replicas: 1, selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}, spec: {containers: [{name: main, image: web:1, resources: {limits: {cpu: 1500m}, requests: {cpu: 100m}}, terminationMessagePath: /dev/termination-log, terminationMessagePolicy: File, imagePullPolicy: IfNotPresent}], restartPolicy: Always, terminationGracePeriodSeconds: 30, dnsPolicy: ClusterFirst, securityContext: {}, schedulerName: default-scheduler}}, strategy: {type: RollingUpdate, rollingUpdate: {maxUnavailable: 25%, maxSurge: 25%}}, revisionHistoryLimit: 10, progressDeadlineSeconds: 600}
  Namespace valid-request-equals-its-limit: untouched
