argoCd: v3.5.1
scenario: 07e91ab012d6b95f
applications:
  project-forbids-an-objects-namespace:
    sync: failed
    failedAt:
      - ConfigMap project-forbids-an-objects-namespace-b/stray
objects:
  ConfigMap project-forbids-an-objects-namespace/trigger: untouched
  Namespace project-forbids-an-objects-namespace: untouched
  Namespace project-forbids-an-objects-namespace-b: untouched
