argoCd: v3.5.1
scenario: 2f6e05e5d6316f29
applications:
  force-in-app-options-does-nothing:
    sync: failed
    failedAt:
      - Job force-in-app-options-does-nothing/task
objects:
  Job force-in-app-options-does-nothing/task: untouched
  Namespace force-in-app-options-does-nothing: untouched
