argoCd: v3.5.1
scenario: 6a38692926db0748
applications:
  cascade-with-delete-false-for-all:
    sync: none
    lifecycle: deleted
objects:
  Namespace cascade-with-delete-false-for-all: untouched
  PersistentVolumeClaim cascade-with-delete-false-for-all/data: untouched
  Service cascade-with-delete-false-for-all/web: untouched
