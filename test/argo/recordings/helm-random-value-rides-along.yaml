argoCd: v3.5.1
scenario: 7ab6699ac435a947
applications:
  helm-random-value-rides-along:
    sync: succeeded
objects:
  ConfigMap helm-random-value-rides-along/helm-random-value-rides-along-settings:
    was: updated
    fields:
      /data/level: debug
    before:
      metadata: {}
      data: {level: info}
  ConfigMap helm-random-value-rides-along/helm-random-value-rides-along-token:
    was: updated
    fields:
      /data/token: (random value 2)
    before:
      metadata: {}
      data: {token: (random value 1)}
  Namespace helm-random-value-rides-along: untouched
