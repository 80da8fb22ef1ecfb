"""Reading an utterance in the light of the conversation: its slot values and its `Meaning`."""

from functools import cached_property
from typing import Any

from dialogue import Slot, Turn, Understanding, guess_language
from dialogue_plugins.flows.context import TurnContext
from dialogue_plugins.flows.definition.flow_set import FlowSet
from dialogue_plugins.flows.definition.schema import Rule
from dialogue_plugins.flows.definition.slot_types import CONTACTS
from dialogue_plugins.flows.forms.questions import field_question
from dialogue_plugins.flows.interpretation import corrections, picks, references
from dialogue_plugins.flows.interpretation.claims import FormView
from dialogue_plugins.flows.interpretation.form_answer import Answer, FormAnswer
from dialogue_plugins.flows.interpretation.meaning import Meaning
from dialogue_plugins.flows.interpretation.payloads import read_payload
from dialogue_plugins.flows.interpretation.slot_values import SlotValues, slot_values
from dialogue_plugins.flows.interpretation.utterance import SURE_INTENT, Utterance
from dialogue_plugins.flows.rules import Match, digressions, first_match
from dialogue_plugins.flows.state import OpenForm

_LONGEST_PLEASANTRY = 3
"""Up to this many tokens, a sure intent isn't checked for a request for a person."""


def interpret(flows: FlowSet, turn: Turn) -> tuple[Understanding, Meaning]:
    context = TurnContext(flows, turn)
    interpreter = _Interpreter(context)
    meaning, values = interpreter.interpret()
    if context.verdicts:
        meaning.verdicts, meaning.premises = context.verdicts, context.premises
    return interpreter.understanding(meaning, values), meaning


def is_plain(context: TurnContext) -> bool:
    """Whether a rule can answer as it stands, because `interpret` would find nothing."""
    turn, flows, own = context.turn, context.flows, context.own
    best = context.best
    if not (best and best.confidence >= SURE_INTENT and (rules := flows.triggered(turn))):
        return False
    if turn.understanding.slots or turn.text.lstrip().startswith("/") or not context.label:
        return False
    if own.forms or own.undecided or own.lapsed or own.pending or own.late:
        return False
    if context.label not in flows.entries and not (
        any(context.label in rule.intent for rule in rules)
        and (len(turn.tokens) <= _LONGEST_PLEASANTRY or not flows.listens_for_a_person)
    ):
        return False
    previous = context.previous or ""
    return not (
        any(map(flows.needs_reading, rules + context.patterned))
        or (previous and any(map(flows.wanted, flows.named.get(previous, ()))))
        or any(rule.acts for rule in flows.followers.get(previous, ()))
        or corrections.may_correct(context)
    )


class _Interpreter:
    def __init__(self, context: TurnContext) -> None:
        self._context, self._flows = context, context.flows
        amended = context.own.topic if context.own.topic and context.has("amendment") else {}
        held = context.form.values if context.form else amended
        self._utterance = Utterance(context, references.moment_of(context, held))
        self._payload = read_payload(context)
        self._patterned = context.patterned if self._payload is None else []
        self._triggered = self._flows.triggered(context.turn)
        self._question = context.turn.expects.question if context.turn.expects else ""
        self._read_for_rule: dict[int, Answer] = {}
        self._requests: list[tuple[int, int]] = []

    def interpret(self) -> Answer:
        context, own, utterance = self._context, self._context.own, self._utterance
        if urgent := self._first([r for r in self._patterned + self._triggered if r.urgent]):
            return self._read_for_rule[id(urgent.rule)]
        if own.handed_over:
            return Meaning(), {}
        meaning = None
        if own.undecided and context.spoke_last:
            meaning = picks.from_offer(utterance, own.undecided, payload=self._payload is not None)
            if meaning and meaning.pick is not None:
                context.suppose(own.undecided.intents[meaning.pick])
        if meaning := meaning or self._to_closed_question() or self._to_rules_question():
            return meaning, {}
        form = context.form
        if form and not form.set_aside:
            return self._to_form(form) or self._to_rule()
        if answer := self._to_previous_request():
            return answer
        answer = self._to_form(form) if form else None
        return answer if answer and (answer[1] or not answer[0].is_a_miss) else self._to_rule()

    @cached_property
    def _by_pattern(self) -> Match | None:
        return self._first(self._patterned)

    def _first(self, rules: list[Rule]) -> Match | None:
        return first_match(self._context, rules, self._values_for)

    def _values_for(self, rule: Rule) -> dict[str, Any]:
        if id(rule) not in self._read_for_rule:
            self._read_for_rule[id(rule)] = self._read_for(rule)
        meaning, values = self._read_for_rule[id(rule)]
        usable = {n: [f.options[0] for f in founds if f.options] for n, founds in values.items()}
        slots = self._flows.slots
        return meaning.implied | {
            n: v if slots[n].spec.many else v[0] for n, v in usable.items() if v
        }

    def _read_for(self, rule: Rule) -> Answer:
        context, utterance, wanted = self._context, self._utterance, self._flows.wanted(rule)
        if self._payload is not None:
            return Meaning(), self._payload
        if form := rule.form:
            amending = context.own.topic_of == form and context.has("amendment")
            held = context.own.topic if amending else {}
            view = FormView("", None, held, lambda field: field_question(context, form, field))
            values = slot_values(utterance, wanted, view)
        else:
            values = slot_values(utterance, wanted)
        return Meaning(implied=references.from_topic(utterance, rule, values)), values

    def _to_previous_request(self) -> Answer | None:
        """A follow-up to it, or a correction."""
        context, own = self._context, self._context.own
        if self._payload is not None or self._by_pattern:
            return None
        if values := references.follow_up(context):
            carried = own.topic if own.topic_of == context.previous else {}
            return Meaning(follow_up=True, implied=carried), values
        return corrections.correction(context)

    def _to_closed_question(self) -> Meaning | None:
        """An answer to a question that has lapsed, or to a form whose action overran."""
        utterance, context, own = self._utterance, self._context, self._context.own
        expects = context.turn.expects
        if not (own.lapsed or own.pending or own.late) or context.form or utterance.is_request:
            return None
        if not (context.spoke_last or (expects and expects.form)) or self._by_pattern:
            return None
        act = utterance.act(self._question) if self._flows.forms else utterance.act_of_intent
        if act in (None, "human") or (own.lapsed and act in ("other", "question")):
            return None
        return Meaning(act=act, too_late=True)

    def _to_rules_question(self) -> Meaning | None:
        """Before a rule acts on a yes, the reader has its say, as it does in a form."""
        context, utterance, settings = self._context, self._utterance, self._context.settings
        previous = context.previous or ""
        followers = self._flows.followers.get(previous, [])
        if self._payload is not None or not self._flows.asks_yes_or_no(previous):
            return None
        if not any(rule.acts for rule in followers) or (
            context.form and context.form.name == previous
        ):
            return None
        act = utterance.act(self._question)
        undoing = self._undoes(previous) and context.has("undoing") and not context.has("negation")
        if undoing and utterance.starts_with_yes:
            act = "yes"  # "Yes, cancel it."
        intents = {"yes": settings.yes_intents, "no": settings.no_intents}.get(act, [])
        meant = next((i for rule in followers for i in rule.intent if i in intents), None)
        if meant and (not utterance.is_request or utterance.starts_with_yes):
            context.suppose(meant)
            self._triggered = self._flows.triggered(context.turn)
        elif act in ("wait", "repeat") or context.label in settings.yes_intents:
            return Meaning(act="repeat")
        return None

    def _to_form(self, form: OpenForm) -> Answer | None:
        """None for a digression."""
        context, rules = self._context, self._patterned + self._triggered
        self._triggered = digressions(context, self._triggered)
        if context.previous != form.name and self._first([rule for rule in rules if rule.after]):
            return None  # It answers the question that a digression asked.
        to_form = FormAnswer(self._utterance, form)
        self._question = to_form.question
        if self._payload is not None:
            return to_form.of_payload(self._payload, self._first(self._triggered))
        if answer := to_form.plain():
            return answer
        rival = self._by_pattern or self._first(self._triggered)
        if not (answer := to_form.read(rival, by_pattern=bool(self._by_pattern))):
            return None
        meaning, values = answer
        if meaning.act == "question" and context.turn.understanding.candidates:
            return None
        declines = meaning.act == "cancel" and context.has("prohibition")
        if declines and picks.names_another_form(context, form.name):
            return Meaning(act="cancel"), {}  # "Don't set a timer" leaves a booking open.
        answered = meaning.act == "yes" or (form.asked and values)
        if answered and rival and self._utterance.is_request:  # "Yes, and add milk to my list."
            self._requests = self._utterance.requests or self._utterance.yes_and_the_rest
        asks_for_it = self._utterance.intent_is_sure and any(r.form == form.name for r in rules)
        if asks_for_it and meaning.is_a_miss and not values:
            return Meaning(act="repeat", for_form=True), {}
        return answer

    def _to_rule(self) -> Answer:
        context, utterance, flows = self._context, self._utterance, self._flows
        if match := self._by_pattern or self._first(self._triggered):
            meaning, values = self._read_for_rule[id(match.rule)]
        elif self._payload is None:  # Another responder may want the values.
            meaning, values = Meaning(), slot_values(utterance, list(flows.slots.values()))
        else:
            meaning, values = Meaning(), self._payload
        if self._payload is not None or not utterance.readable or context.label in flows.entries:
            return meaning, values
        # Half of "yes, but first what's the time?" would be a yes.
        confirming = context.form and not context.form.asked
        if flows.forms and (match or not utterance.intent_is_sure) and not confirming:
            self._requests = utterance.requests
        if match and match.rule.acts and self._is_negated(match.rule):
            return Meaning(act="cancel"), {}
        if match and match.rule.form and not match.rule.values:
            known = {*values, *meaning.implied}
            meaning.implied |= references.said_earlier(context, match.rule.form, known)
        meaning.act = self._act_beside(match)
        return meaning, values

    def _act_beside(self, match: Match | None) -> str | None:
        """A request for a person or to hear it again, which needs no rule."""
        context, utterance, flows = self._context, self._utterance, self._flows
        if match and utterance.intent_is_sure:
            is_long = len(context.turn.tokens) > _LONGEST_PLEASANTRY
            return "human" if is_long and utterance.insists_on_a_person("") else None
        doubtful = not utterance.intent_is_sure and (flows.forms or context.settings.hand_over)
        if not (utterance.plain_act or doubtful or flows.listens_for_a_person):
            return None
        act = utterance.act("")
        return act if act in ("repeat", "human") else None

    def _is_negated(self, rule: Rule) -> bool:
        """As "don't set a timer" is. "I don't need the timer" asks for the rule that cancels it."""
        context = self._context
        if rule.after or context.label in context.settings.steering_intents:
            return False
        sign = "prohibition" if self._undoes(f"{rule.known_as} {rule.form or ''}") else "negation"
        return context.has(sign) and self._utterance.act("") == "cancel"

    def _undoes(self, name: str) -> bool:
        return bool(self._flows.words["undoing"].search(name.replace("_", " ")))

    def understanding(self, meaning: Meaning, values: SlotValues) -> Understanding:
        """The turn's, with resolved values in place of the tags that they came from."""
        turn, slots = self._context.turn, self._flows.slots
        meaning.payload = self._payload is not None
        if not (meaning.for_form or meaning.corrects or meaning.payload or meaning.act):
            values = self._other_tags(values, meaning) | values
        resolved = [
            Slot(
                name=name,
                start=start,
                end=end,
                text=turn.text[start:end],
                value=options[0],
                options=list(options) if len(options) > 1 else [],
            )
            for name, founds in values.items()
            for _, start, end, options in founds
            if options
        ]
        resolved += [tag for tag in turn.understanding.slots if tag.name not in slots]
        update: dict[str, Any] = {"slots": sorted(resolved, key=lambda slot: slot.start)}
        if self._requests:
            update["requests"] = self._requests
        # A name in another script says nothing about the language that the user speaks.
        texts = [f for n in values if slots[n].kind in ("text", *CONTACTS) for f in values[n]]
        if meaning.for_form and texts and turn.expects and not self._utterance.beside(texts):
            update["lang"], _ = guess_language(turn.expects.question, self._flows.context.languages)
        if not turn.final and self._utterance.readable:
            update["finished"] = self._finished(meaning, values)
        return turn.understanding.model_copy(update=update)

    def _other_tags(self, values: SlotValues, meaning: Meaning) -> SlotValues:
        """The values of tags that the rule had no use for, since another responder may."""
        taken = [found for founds in values.values() for found in founds]
        names = {
            tag.name
            for tag in self._context.turn.understanding.slots
            if tag.name not in {*values, *meaning.implied}
            and not any(found.overlaps(tag.start, tag.end) for found in taken)
        }
        slots = self._flows.slots.values() if names else ()
        return slot_values(self._utterance, [s for s in slots if names & {s.name, *s.spec.entity}])

    def _finished(self, meaning: Meaning, values: SlotValues) -> float:
        """The parsers know better than the reader whether a phone number is whole."""
        if meaning.digits:
            return 0.02
        if meaning.payload or any(self._flows.slots[name].kind == "phone" for name in values):
            return 0.98
        return self._utterance.read(self._question).finished
