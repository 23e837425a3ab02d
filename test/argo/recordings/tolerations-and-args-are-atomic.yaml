argoCd: v3.5.1
scenario: c182e7ada35b7a41
applications:
  tolerations-and-args-are-atomic:
    sync: succeeded
objects:
  CronJob tolerations-and-args-are-atomic/nightly:
    was: updated
    fields:
      /spec/jobTemplate/spec/template/spec/containers/0/args: ['--a', '--c', '--d', '--e']
      /spec/jobTemplate/spec/template/spec/tolerations: [{key: spot, operator: Exists}]
    before:
      metadata: {}
      spec: {schedule: 0 3 * * *, concurrencyPolicy: Allow, suspend: false, jobTemplate: {metadata: {}, spec: {template: {metadata: {labels: {app: web}}, spec: {containers: [{name: main, image: web:1, args: ['--a', '--b', '--c'], resources: {}, terminationMessagePath: /dev/termination-log, terminationMessagePolicy: File, imagePullPolicy: IfNotPresent}], restartPolicy: Never, terminationGracePeriodSeconds: 30, dnsPolicy: ClusterFirst, securityContext: {}, schedulerName: default-scheduler, tolerations: [{key: gpu, operator: Exists}, {key: spot, operator: Exists}]}}}}, successfulJobsHistoryLimit: 3, failedJobsHistoryLimit: 1}
  Namespace tolerations-and-args-are-atomic: untouched
