# The steps that version 1 has gained since its sample in tests/formats was written.
app: Meituan
steps:
  - double_tap: {text: Add, in_row_of: Mocha}
  - append: tea
  - append_random: email
  - erase: 3
  - copy_text: {price: {pattern: '\$\d+', below: Total}}
  - set: {sum: "{{price}}"}
  - screenshot: home
  - looks_like: {file: home, of: {id: list}, match: 99}
  - settle
  - kill
  - dark_mode: toggle
  - see_dark_mode: true
  - airplane_mode: "off"
  - orientation: portrait
  - add_media: cat.png
  - group: [swipe: {from: Mocha, direction: left, duration: 200ms}]
  - repeat: {while: {see: {id: less}}, steps: [tap: {id: less, times: 2}]}
  - retry: {retries: 2, steps: [press: tab]}
