argoCd: v3.5.1
scenario: 556eb1d2192dae88
applications:
  status-in-git-starts-nothing:
    sync: none
objects:
  Deployment status-in-git-starts-nothing/web: untouched
  Namespace status-in-git-starts-nothing: untouched
byHand:
  applications:
    status-in-git-starts-nothing:
      sync: succeeded
  objects:
    Deployment status-in-git-starts-nothing/web: untouched
    Namespace status-in-git-starts-nothing: untouched
