appId: com.sankuai.meituan
---
- tapOn: {id: search_bar}
- inputText: ${QUERY}
- pressKey: Enter
