argoCd: v3.5.1
scenario: b1a0f32d7ff1035e
applications:
  role-loses-a-verb-and-a-rule:
    sync: succeeded
objects:
  Namespace role-loses-a-verb-and-a-rule: untouched
  Role role-loses-a-verb-and-a-rule/reader:
    was: updated
    fields:
      /rules: [{verbs: [get], apiGroups: [''], resources: [pods]}]
    before:
      metadata: {}
      rules: [{verbs: [get, list], apiGroups: [''], resources: [pods]}, {verbs: [get], apiGroups: [''], resources: [secrets]}]
