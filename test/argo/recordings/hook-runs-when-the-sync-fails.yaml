argoCd: v3.5.1
scenario: 0afec103ab8b32e1
applications:
  hook-runs-when-the-sync-fails:
    sync: failed
    failedAt:
      - ConfigMap hook-runs-when-the-sync-fails/frozen
    hooks:
      - ConfigMap hook-runs-when-the-sync-fails/alarm
objects:
  ConfigMap hook-runs-when-the-sync-fails/alarm: created
  ConfigMap hook-runs-when-the-sync-fails/frozen: untouched
  Namespace hook-runs-when-the-sync-fails: untouched
