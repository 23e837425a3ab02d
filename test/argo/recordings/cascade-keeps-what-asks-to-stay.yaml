argoCd: v3.5.1
scenario: b9f5bead08c924df
applications:
  cascade-keeps-what-asks-to-stay:
    sync: none
    lifecycle: deleted
objects:
  ConfigMap cascade-keeps-what-asks-to-stay/plain: deleted
  ConfigMap cascade-keeps-what-asks-to-stay/undeleted: untouched
  ConfigMap cascade-keeps-what-asks-to-stay/unpruned: deleted
  CustomResourceDefinition gadgets.cascade-keeps-what-asks-to-stay.example.test: untouched
  Gadget cascade-keeps-what-asks-to-stay/one: deleted
  Namespace cascade-keeps-what-asks-to-stay: untouched
  PersistentVolumeClaim cascade-keeps-what-asks-to-stay/data: untouched
