argoCd: v3.5.1
scenario: bd8d78cf004361db
applications:
  replace-meets-a-bound-claim:
    sync: failed
    failedAt:
      - PersistentVolumeClaim replace-meets-a-bound-claim/data
objects:
  ConfigMap replace-meets-a-bound-claim/trigger:
    was: updated
    fields:
      /data/version: '2'
    before:
      metadata: {}
      data: {version: '1'}
  Namespace replace-meets-a-bound-claim: untouched
  PersistentVolume replace-meets-a-bound-claim: untouched
  PersistentVolumeClaim replace-meets-a-bound-claim/data: untouched
