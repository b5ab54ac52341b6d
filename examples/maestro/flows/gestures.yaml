appId: com.sankuai.meituan
name: Gestures
---
- launchApp: {clearState: true}
- doubleTapOn: Fresh picks.*
- tapOn: {id: add, index: 0, repeat: 2}
- longPressOn: {id: add, index: 0}
- assertVisible: {id: count, text: "3"}
- openLink: meituan://search?q=e
- waitForAnimationToEnd: {timeout: 1000}
- scroll
- swipe: {from: {id: item, index: 1}, direction: DOWN, duration: 200}
- swipe: {start: "50%, 30%", end: "50%, 80%"}
- retry:
    maxRetries: 2
    commands:
      - scrollUntilVisible: {element: {id: name, text: ".*Tea"}, centerElement: true}
- tapOn: {point: "6%, 6%"}
- pressKey: Home
- killApp
