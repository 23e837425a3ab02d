argoCd: v3.5.1
scenario: e8a4d3f9cb298635
applications:
  project-limits-cluster-kinds-by-name:
    sync: failed
    failedAt:
      - Namespace project-limits-cluster-kinds-by-name/project-limits-cluster-kinds-by-name-b
objects:
  ConfigMap project-limits-cluster-kinds-by-name/trigger: untouched
  Namespace project-limits-cluster-kinds-by-name: untouched
