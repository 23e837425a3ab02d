argoCd: v3.5.1
scenario: 46f83363b445fddc
applications:
  binding-changes-role-by-replace:
    sync: failed
    failedAt:
      - RoleBinding binding-changes-role-by-replace/team
objects:
  Namespace binding-changes-role-by-replace: untouched
  RoleBinding binding-changes-role-by-replace/team: untouched
