argoCd: v3.5.1
scenario: 60a53ed99516d5ff
applications:
  ssa-with-force-on-a-selector:
    sync: failed
    failedAt:
      - Deployment ssa-with-force-on-a-selector/web
objects:
  Deployment ssa-with-force-on-a-selector/web: untouched
  Namespace ssa-with-force-on-a-selector: untouched
