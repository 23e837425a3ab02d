argoCd: v3.5.1
scenario: b32caef067462f82
applications:
  ssa-bare-volume-gets-a-source:
    sync: failed
    failedAt:
      - Deployment ssa-bare-volume-gets-a-source/web
objects:
  Deployment ssa-bare-volume-gets-a-source/web: untouched
  Namespace ssa-bare-volume-gets-a-source: untouched
