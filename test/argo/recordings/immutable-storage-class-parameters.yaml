argoCd: v3.5.1
scenario: 6aeb83ce44bba602
applications:
  immutable-storage-class-parameters:
    sync: failed
    failedAt:
      - StorageClass immutable-storage-class-parameters
objects:
  Namespace immutable-storage-class-parameters: untouched
  StorageClass immutable-storage-class-parameters: untouched
