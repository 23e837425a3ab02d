argoCd: v3.5.1
scenario: 2c3d1bf4cfce503e
applications:
  window-denies-by-namespace:
    sync: none
objects:
  ConfigMap window-denies-by-namespace/trigger: untouched
  Namespace window-denies-by-namespace: untouched
byHand:
  applications:
    window-denies-by-namespace:
      sync: succeeded
  objects:
    ConfigMap window-denies-by-namespace/trigger:
      was: updated
      fields: {/data/version: '2'}
      before: {metadata: {}, data: {version: '1'}}
    Namespace window-denies-by-namespace: untouched
