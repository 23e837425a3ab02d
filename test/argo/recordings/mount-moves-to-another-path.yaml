argoCd: v3.5.1
scenario: 1f0ad2c10a24e0af
applications:
  mount-moves-to-another-path:
    sync: succeeded
objects:
  Deployment mount-moves-to-another-path/web:
    was: updated
    fields:
      /spec/template/spec/containers/0/volumeMounts/0/mountPath: /var/cache
    before:
      metadata: {}
      spec: {replicas: 1, selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}, spec: {volumes: [{name: cache, emptyDir: {}}], containers: [{name: main, image: web:1, resources: {}, volumeMounts: [{name: cache, mountPath: /cache}], terminationMessagePath: /dev/termination-log, terminationMessagePolicy: File, imagePullPolicy: IfNotPresent}], restartPolicy: Always, terminationGracePeriodSeconds: 30, dnsPolicy: ClusterFirst, securityContext: {}, schedulerName: default-scheduler}}, strategy: {type: RollingUpdate, rollingUpdate: {maxUnavailable: 25%, maxSurge: 25%}}, revisionHistoryLimit: 10, progressDeadlineSeconds: 600}
  Namespace mount-moves-to-another-path: untouched
