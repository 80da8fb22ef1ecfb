version: "3.1"
nlu:
- intent: travel
  examples: |
    - a ticket to [NYC](city:New York)
    - a ticket to [Kobe]{"entity": "city", "role": "to"}
    - travel from [Nara]{"entity": "city", "role": "from", "group": "1"}
    - travel to [Kyoto][{"entity": "city", "role": "to"}, {"entity": "place"}]
    - [東京](city)まで
    - a ticket please
- intent: greet
  metadata: {source: shop}
  examples:
  - text: hello [Ken](name)
  - text: |
      good morning
  - text: hello
- intent: complain
  examples: |
    - the train was late
    - my train is very late
    this line has no hyphen
- intent: yes
  examples: |
    - yes
    - yes sure
- intent: no
  examples: |
    - no
    - no never
- intent: faq/hours
  examples: |
    - when are you open
    - opening hours
- intent: faq/pets
  examples: |
    - can my dog come
    - are dogs allowed
- synonym: New York
  examples: |
    - the Big Apple
- synonym: orphan
  examples: |
    - stray
- regex: postcode
  examples: |
    - \d{3}-\d{4}
    - (unclosed
- lookup: city
  examples: |
    - 大阪
    - Washington, D.C.
responses:
  utter_faq/hours: [{text: From nine.}]
  utter_faq/pets: [{text: Dogs are welcome.}]
