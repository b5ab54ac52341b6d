appId: com.android.settings
name: With a model
tags: [model]
---
- launchApp
- tapOn: About phone
- assertWithAI: {assertion: The page is about this phone, optional: false}
- assertNoDefectsWithAI: {optional: false}
- extractTextWithAI: {query: The label of the last row, outputVariable: label, optional: false}
- assertVisible: ${label}
- check: The page gives a build number  # one of phone-agent's own steps
