argoCd: v3.5.1
scenario: e268376fc19f03df
applications:
  invalid-second-port-has-no-name:
    sync: failed
    failedAt:
      - Service invalid-second-port-has-no-name/web
objects:
  Namespace invalid-second-port-has-no-name: untouched
  Service invalid-second-port-has-no-name/web: untouched
