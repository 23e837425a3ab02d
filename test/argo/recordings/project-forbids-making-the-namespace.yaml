argoCd: v3.5.1
scenario: 794dab2ee8eed905
applications:
  project-forbids-making-the-namespace:
    sync: failed
    failedAt:
      - Namespace project-forbids-making-the-namespace-b
objects:
  ConfigMap project-forbids-making-the-namespace/trigger: untouched
  Namespace project-forbids-making-the-namespace: untouched
