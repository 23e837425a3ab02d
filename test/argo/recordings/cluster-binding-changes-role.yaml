argoCd: v3.5.1
scenario: fd334c393e7e27d9
applications:
  cluster-binding-changes-role:
    sync: succeeded
objects:
  ClusterRoleBinding cluster-binding-changes-role:
    was: recreated
    fields:
      /roleRef/name: edit
    before:
      metadata: {}
      subjects: [{kind: User, apiGroup: rbac.authorization.k8s.io, name: one}]
      roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: view}
  Namespace cluster-binding-changes-role: untouched
