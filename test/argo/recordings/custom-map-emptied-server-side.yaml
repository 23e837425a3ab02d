argoCd: v3.5.1
scenario: e3172e346362b4b6
applications:
  custom-map-emptied-server-side:
    sync: failed
    failedAt:
      - Gadget custom-map-emptied-server-side/one
objects:
  CustomResourceDefinition gadgets.custom-map-emptied-server-side.example.test: untouched
  Gadget custom-map-emptied-server-side/one: untouched
  Namespace custom-map-emptied-server-side: untouched
