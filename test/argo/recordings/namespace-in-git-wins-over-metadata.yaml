argoCd: v3.5.1
scenario: af3637eb267cf144
applications:
  namespace-in-git-wins-over-metadata:
    sync: succeeded
objects:
  ConfigMap namespace-in-git-wins-over-metadata-b/settings: untouched
  Namespace namespace-in-git-wins-over-metadata: untouched
  Namespace namespace-in-git-wins-over-metadata-b: untouched
