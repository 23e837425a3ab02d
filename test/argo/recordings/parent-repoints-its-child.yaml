argoCd: v3.5.1
scenario: 842806cf3b16c99d
applications:
  parent-repoints-its-child:
    sync: succeeded
  parent-repoints-its-child-child:
    sync: succeeded
objects:
  Application argocd/parent-repoints-its-child-child:
    was: updated
    fields:
      /spec/source/path: green
    before:
      metadata: {}
      spec: {destination: {namespace: parent-repoints-its-child, server: https://kubernetes.default.svc}, project: default, source: {path: blue, repoURL: http://127.0.0.1:8418/parent-repoints-its-child.git, targetRevision: HEAD}, syncPolicy: {automated: {prune: true}, retry: {}}}
  ConfigMap parent-repoints-its-child/colour:
    was: updated
    fields:
      /data/is: green
    before:
      metadata: {}
      data: {is: blue}
  Namespace parent-repoints-its-child: untouched
