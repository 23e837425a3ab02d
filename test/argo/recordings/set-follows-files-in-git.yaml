argoCd: v3.5.1
scenario: 84667ca309db32a6
applications:
  set-follows-files-in-git-blue:
    sync: none
    lifecycle: deleted
  set-follows-files-in-git-green:
    sync: succeeded
    lifecycle: created
  set-follows-files-in-git-red:
    sync: none
objects:
  ConfigMap set-follows-files-in-git/green: created
  ConfigMap set-follows-files-in-git/red: untouched
  Namespace set-follows-files-in-git: untouched
  PersistentVolumeClaim set-follows-files-in-git/data: deleted
