argoCd: v3.5.1
scenario: f79c1910f5b55252
applications:
  binding-swaps-a-subject:
    sync: succeeded
objects:
  Namespace binding-swaps-a-subject: untouched
  RoleBinding binding-swaps-a-subject/team:
    was: updated
    fields:
      /subjects/1/name: three
    before:
      metadata: {}
      subjects: [{kind: User, apiGroup: rbac.authorization.k8s.io, name: one}, {kind: User, apiGroup: rbac.authorization.k8s.io, name: two}]
      roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: view}
