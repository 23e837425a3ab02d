argoCd: v3.5.1
scenario: 8c311b30436a72ed
applications:
  mutable-parts-of-a-job:
    sync: succeeded
objects:
  Job mutable-parts-of-a-job/task:
    was: updated
    fields:
      /spec/activeDeadlineSeconds: 600
      /spec/parallelism: 3
    before:
      metadata: {labels: {app: web, batch.kubernetes.io/job-name: task, job-name: task}}
      spec: {parallelism: 1, completions: 6, backoffLimit: 6, manualSelector: false, template: {metadata: {labels: {app: web, batch.kubernetes.io/job-name: task, job-name: task}}, spec: {containers: [{name: main, image: web:1, resources: {}, terminationMessagePath: /dev/termination-log, terminationMessagePolicy: File, imagePullPolicy: IfNotPresent}], restartPolicy: Never, terminationGracePeriodSeconds: 30, dnsPolicy: ClusterFirst, securityContext: {}, schedulerName: default-scheduler}}, completionMode: NonIndexed, suspend: false, podReplacementPolicy: TerminatingOrFailed}
  Namespace mutable-parts-of-a-job: untouched
