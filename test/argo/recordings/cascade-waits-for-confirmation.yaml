argoCd: v3.5.1
scenario: 08deac05052f9cf3
applications:
  cascade-waits-for-confirmation:
    sync: none
    lifecycle: deleted
    confirmed: true
objects:
  Namespace cascade-waits-for-confirmation: untouched
  PersistentVolumeClaim cascade-waits-for-confirmation/data: deleted
  Service cascade-waits-for-confirmation/web: deleted
