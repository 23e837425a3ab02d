argoCd: v3.5.1
scenario: 110057b888ef4599
applications:
  unserved-pod-security-policy:
    sync: failed
    failedAt:
      - PodSecurityPolicy unserved-pod-security-policy/unserved-pod-security-policy
objects:
  ConfigMap unserved-pod-security-policy/trigger: untouched
  Namespace unserved-pod-security-policy: untouched
