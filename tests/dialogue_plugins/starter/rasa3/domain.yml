version: "3.1"
intents: [greet, complain, "yes", no, travel, faq, arrived]
entities: [city, number]
slots:
  origin:
    type: text
    mappings: [{type: from_entity, entity: city, role: from}]
  destination:
    type: text
    mappings: [{type: from_entity, entity: city, role: to}]
  seats:
    type: float
    mappings: [{type: from_entity, entity: number}]
  member:
    type: bool
    initial_value: false
    mappings: [{type: custom}]
forms:
  trip:
    required_slots: [destination, seats]
responses:
  utter_greet:
  - text: Welcome back!
    condition: [{type: slot, name: member, value: true}]
  - text: "Welcome {{ 7*7 }} {% x %}"
  - text: Welcome to Slack!
    channel: slack
  utter_sorry:
  - text: Sorry about that.
    image: sorry.png
  utter_refund:
  - text: Would you like a refund?
    buttons: [{title: Yes, payload: /yes}]
  utter_refunded: [{text: Refunded.}]
  utter_kept: [{text: As you wish.}]
  utter_ask_destination: [{text: "Where to?"}]
  utter_ask_trip_seats: [{text: "How many seats?"}]
  utter_booked: [{text: "{seats} to {destination}."}]
  utter_default: [{text: "Pardon?"}]
  utter_spare: [{text: Never said.}]
actions: [action_pay, validate_trip]
session_config:
  session_expiration_time: 2
