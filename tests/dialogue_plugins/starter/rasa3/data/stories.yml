rules:
- rule: questions
  steps: [{intent: faq}, {action: utter_faq}]
- rule: a visitor
  conversation_start: true
  steps: [{intent: arrived}, {action: utter_greet}]
- rule: open the form
  steps: [{intent: travel}, {action: trip}, {active_loop: trip}]
- rule: finish the form
  condition: [{active_loop: trip}]
  steps:
  - action: trip
  - active_loop: null
  - slot_was_set: [{requested_slot: null}]
  - action: utter_booked
  - action: action_pay
stories:
- story: a complaint
  steps:
  - intent: greet
  - action: utter_greet
  - intent: complain
  - action: utter_sorry
  - action: utter_refund
  - checkpoint: offered
- story: accepted
  steps: [{checkpoint: offered}, {intent: yes}, {action: utter_refunded}]
- story: declined
  steps: [{checkpoint: offered}, {intent: no}, {action: utter_kept}]
