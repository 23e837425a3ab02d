argoCd: v3.5.1
scenario: dc3fb77ba3cb1b5c
applications:
  cascade-through-two-generations:
    sync: succeeded
  cascade-through-two-generations-child:
    sync: none
    lifecycle: deleted
  cascade-through-two-generations-leaf:
    sync: none
    lifecycle: deleted
objects:
  Application argocd/cascade-through-two-generations-child: deleted
  Application argocd/cascade-through-two-generations-leaf: deleted
  ConfigMap cascade-through-two-generations/stays: untouched
  Namespace cascade-through-two-generations: untouched
  PersistentVolumeClaim cascade-through-two-generations/data: deleted
  Service cascade-through-two-generations/web: deleted
