appId: com.sankuai.meituan
name: Order a drink
tags: [smoke]
env:
  DRINK: ${DRINK || "Mocha"}
onFlowComplete:
  - stopApp
---
- launchApp: {clearState: true, permissions: {camera: deny, location: allow}}
- assertVisible: {id: "tab_.*", selected: true, text: Home}
- runFlow: {file: ../parts/search.yaml, env: {QUERY: "${DRINK}"}}
- extendedWaitUntil: {visible: {id: item, containsChild: Mocha}, timeout: 5000}
- assertNotVisible: Nothing found
- tapOn: {text: Add, childOf: {id: item, containsDescendants: ["${DRINK}"]}}
- repeat:
    while: {notVisible: 2 in cart}
    times: 5
    commands:
      - tapOn: {id: add, below: {id: name, text: "${DRINK}"}}
- assertVisible: {text: "2", leftOf: Add, rightOf: Less, above: '\d+ in cart'}
- runFlow:
    when: {platform: iOS}
    commands:
      - clearKeychain
