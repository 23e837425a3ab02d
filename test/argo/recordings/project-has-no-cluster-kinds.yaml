argoCd: v3.5.1
scenario: 5759e7bd9fceaa20
applications:
  project-has-no-cluster-kinds:
    sync: failed
    failedAt:
      - ClusterRole project-has-no-cluster-kinds/project-has-no-cluster-kinds
objects:
  ConfigMap project-has-no-cluster-kinds/trigger: untouched
  Namespace project-has-no-cluster-kinds: untouched
