argoCd: v3.5.1
scenario: fb2ff014eb6168fb
applications:
  string-data-key-renamed:
    sync: succeeded
objects:
  Namespace string-data-key-renamed: untouched
  Secret string-data-key-renamed/login:
    was: updated
    fields:
      /data/new: c29tZS1wYXNzd29yZA==
    before:
      metadata: {}
      data: {old: c29tZS1wYXNzd29yZA==}
      type: Opaque
