argoCd: v3.5.1
scenario: fd31a15626afbed6
applications:
  respected-field-leaves-git:
    sync: succeeded
objects:
  Deployment respected-field-leaves-git/web:
    was: updated
    fields:
      /spec/template/spec/containers/0/image: web:2
    before:
      metadata: {}
      spec: {replicas: 3, selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}, spec: {containers: [{name: main, image: web:1, resources: {}, terminationMessagePath: /dev/termination-log, terminationMessagePolicy: File, imagePullPolicy: IfNotPresent}], restartPolicy: Always, terminationGracePeriodSeconds: 30, dnsPolicy: ClusterFirst, securityContext: {}, schedulerName: default-scheduler}}, strategy: {type: RollingUpdate, rollingUpdate: {maxUnavailable: 25%, maxSurge: 25%}}, revisionHistoryLimit: 10, progressDeadlineSeconds: 600}
  Namespace respected-field-leaves-git: untouched
