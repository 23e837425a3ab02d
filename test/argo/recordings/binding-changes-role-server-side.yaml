argoCd: v3.5.1
scenario: 82bc1d0de7713bc4
applications:
  binding-changes-role-server-side:
    sync: failed
    failedAt:
      - RoleBinding binding-changes-role-server-side/team
objects:
  Namespace binding-changes-role-server-side: untouched
  RoleBinding binding-changes-role-server-side/team: untouched
