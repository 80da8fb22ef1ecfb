version: "2.0"
language: ja
intents:
- 挨拶: {triggers: utter_hello}
- 注文
slots:
  size: {type: categorical, values: [大, 小]}
forms:
  order:
    size: [{type: from_entity, entity: size}]
    note: [{type: from_text}]
responses:
  utter_hello: [{text: いらっしゃいませ}, {text: こんにちは}]
  utter_ask_size: [{text: サイズは？}]
  utter_done: [{text: "{size}、{note}ですね"}]
nlu:
- intent: 挨拶
  examples: |
    - こんにちは
    - Hi
- intent: 注文
  examples: |
    - [大](size)をください
    - 注文します
stories:
- story: order
  steps:
  - intent: 注文
  - action: order
  - active_loop: order
  - active_loop: null
  - action: utter_done
