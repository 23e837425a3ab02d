argoCd: v3.5.1
scenario: 7aef96500749d15a
applications:
  helm-asks-for-a-built-in-api:
    sync: succeeded
objects:
  ConfigMap helm-asks-for-a-built-in-api/helm-asks-for-a-built-in-api-settings:
    was: updated
    fields:
      /data/budgets: 'true'
    before:
      metadata: {}
      data: {budgets: unknown}
  Namespace helm-asks-for-a-built-in-api: untouched
