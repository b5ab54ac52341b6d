# A workspace in Maestro's form, for the built-in phone. From this folder:
#   phone-agent test . --sandbox --lang en -e DRINK=Mocha --exclude-tag model
flows:
  - "flows/*"
executionOrder:
  flowsOrder: [Settings, Order a drink]
