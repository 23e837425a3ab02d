argoCd: v3.5.1
scenario: 1cd67c37a37d2f06
applications:
  force-recreates-a-job:
    sync: succeeded
objects:
  Job force-recreates-a-job/task:
    was: recreated
    fields:
      /spec/template/spec/containers/0/image: web:2
    before:
      metadata: {labels: {app: web, batch.kubernetes.io/job-name: task, job-name: task}, annotations: {argocd.argoproj.io/sync-options: Force=true}}
      spec: {parallelism: 1, completions: 1, backoffLimit: 6, manualSelector: false, template: {metadata: {labels: {app: web, batch.kubernetes.io/job-name: task, job-name: task}}, spec: {containers: [{name: main, image: web:1, resources: {}, terminationMessagePath: /dev/termination-log, terminationMessagePolicy: File, imagePullPolicy: IfNotPresent}], restartPolicy: Never, terminationGracePeriodSeconds: 30, dnsPolicy: ClusterFirst, securityContext: {}, schedulerName: default-scheduler}}, completionMode: NonIndexed, suspend: false, podReplacementPolicy: TerminatingOrFailed}
  Namespace force-recreates-a-job: untouched
