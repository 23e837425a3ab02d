argoCd: v3.5.1
scenario: 67e3c8cc0b820afd
applications:
  spread-constraint-twin-comes:
    sync: none
objects:
  Deployment spread-constraint-twin-comes/web: untouched
  Namespace spread-constraint-twin-comes: untouched
byHand:
  applications:
    spread-constraint-twin-comes:
      sync: succeeded
  objects:
    Deployment spread-constraint-twin-comes/web: untouched
    Namespace spread-constraint-twin-comes: untouched
