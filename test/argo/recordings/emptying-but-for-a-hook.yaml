argoCd: v3.5.1
scenario: a052a4b0c79001a3
applications:
  emptying-but-for-a-hook:
    sync: none
objects:
  ConfigMap emptying-but-for-a-hook/hook: untouched
  Namespace emptying-but-for-a-hook: untouched
  Service emptying-but-for-a-hook/web: untouched
byHand:
  applications:
    emptying-but-for-a-hook:
      sync: succeeded
      hooks: [ConfigMap emptying-but-for-a-hook/hook]
  objects:
    ConfigMap emptying-but-for-a-hook/hook:
      was: recreated
      fields: {}
      before: { metadata: { annotations: { argocd.argoproj.io/hook: PreSync } }, data: { key: value } }
    Namespace emptying-but-for-a-hook: untouched
    Service emptying-but-for-a-hook/web: untouched
