# PHONE_AGENT_SECRET_PASSWORD=tulip-42-Rain phone-agent test examples/shop --sandbox --lang en
app: com.sankuai.meituan
tags: [smoke]
params:
  user: alice
steps:
  - clear_state
  - launch
  - tap: {text: Not now, optional: true}
  - tap: Me
  - tap: Log in
  - tap: Username
  - type: "{{user}}"
  - tap: {id: password}
  - type: "{{secret:PASSWORD}}"
  - hide_keyboard
  - tap: Log in
  - see: {text: Signed in as, timeout: 15}
  - not_see: Wrong username or password
