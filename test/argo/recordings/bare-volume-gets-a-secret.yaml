argoCd: v3.5.1
scenario: 709bde530de542c3
applications:
  bare-volume-gets-a-secret:
    sync: succeeded
objects:
  Namespace bare-volume-gets-a-secret: untouched
  StatefulSet bare-volume-gets-a-secret/web:
    was: updated
    fields:
      /spec/template/spec/volumes/0/emptyDir: null
      /spec/template/spec/volumes/0/secret: {secretName: keys, defaultMode: 420}
    before:
      metadata: {}
      spec: {replicas: 1, selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}, spec: {volumes: [{name: keys, emptyDir: {}}], containers: [{name: main, image: web:1, resources: {}, terminationMessagePath: /dev/termination-log, terminationMessagePolicy: File, imagePullPolicy: IfNotPresent}], restartPolicy: Always, terminationGracePeriodSeconds: 30, dnsPolicy: ClusterFirst, securityContext: {}, schedulerName: default-scheduler}}, serviceName: '', podManagementPolicy: OrderedReady, updateStrategy: {type: RollingUpdate, rollingUpdate: {partition: 0}}, revisionHistoryLimit: 10, persistentVolumeClaimRetentionPolicy: {whenDeleted: Retain, whenScaled: Retain}}
