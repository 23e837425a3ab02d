argoCd: v3.5.1
scenario: f11818ff4f698f74
applications:
  both-count-once-more-as-they-leave:
    sync: none
objects:
  ConfigMap both-count-once-more-as-they-leave/settings: untouched
  Namespace both-count-once-more-as-they-leave: untouched
byHand:
  applications:
    both-count-once-more-as-they-leave:
      sync: succeeded
  objects:
    ConfigMap both-count-once-more-as-they-leave/settings:
      was: recreated
      fields: {/metadata/annotations: null}
      before: {metadata: {annotations: {argocd.argoproj.io/sync-options: 'Force=true,Replace=true'}}, data: {key: value}}
    Namespace both-count-once-more-as-they-leave: untouched
