argoCd: v3.5.1
scenario: b438715dcd0cc9fa
applications:
  ignored-by-jq-alone:
    sync: none
objects:
  Deployment ignored-by-jq-alone/web: untouched
  Namespace ignored-by-jq-alone: untouched
byHand:
  applications:
    ignored-by-jq-alone:
      sync: succeeded
  objects:
    Deployment ignored-by-jq-alone/web:
      was: updated
      fields: {/spec/template/spec/containers/0/image: web:2}
      before: {metadata: {}, spec: {replicas: 1, selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}, spec: {containers: [{name: main, image: web:1, resources: {}, terminationMessagePath: /dev/termination-log, terminationMessagePolicy: File, imagePullPolicy: IfNotPresent}], restartPolicy: Always, terminationGracePeriodSeconds: 30, dnsPolicy: ClusterFirst, securityContext: {}, schedulerName: default-scheduler}}, strategy: {type: RollingUpdate, rollingUpdate: {maxUnavailable: 25%, maxSurge: 25%}}, revisionHistoryLimit: 10, progressDeadlineSeconds: 600}}
    Namespace ignored-by-jq-alone: untouched
