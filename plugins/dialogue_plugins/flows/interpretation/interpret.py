"""Reading an utterance in the light of the conversation: its slot values and its `Meaning`."""

from typing import Any

from dialogue import Slot, Turn, Understanding, guess_language
from dialogue_plugins.flows.context import TurnContext
from dialogue_plugins.flows.definition.flow_set import FlowSet
from dialogue_plugins.flows.definition.schema import ANY, Rule
from dialogue_plugins.flows.definition.slot_types import MEASURES
from dialogue_plugins.flows.forms.questions import field_question
from dialogue_plugins.flows.interpretation import picks, references
from dialogue_plugins.flows.interpretation.form_answer import Answer, FormAnswer
from dialogue_plugins.flows.interpretation.meaning import Meaning
from dialogue_plugins.flows.interpretation.payloads import read_payload
from dialogue_plugins.flows.interpretation.slot_values import FormView, SlotValues, slot_values
from dialogue_plugins.flows.interpretation.utterance import Utterance
from dialogue_plugins.flows.rules import Match, first_match, patterned
from dialogue_plugins.flows.state import Offer, OpenForm

_FEWEST_TOKENS_OF_TWO_REQUESTS = 7


def interpret(flows: FlowSet, turn: Turn) -> tuple[Understanding, Meaning]:
    interpreter = _Interpreter(TurnContext(flows, turn))
    meaning, values = interpreter.interpret()
    return interpreter.understanding(meaning, values), meaning


class _Interpreter:
    def __init__(self, context: TurnContext) -> None:
        self._context, self._flows = context, context.flows
        self._utterance = Utterance(context, references.moment_in_question(context))
        self._payload: SlotValues | None = None
        if payload := read_payload(context):
            context.suppose(payload[0])
            self._payload = payload[1]
        self._patterned = patterned(context) if self._payload is None else []
        self._triggered = self._flows.triggered(context.turn)
        self._question = context.turn.expects.question if context.turn.expects else ""
        self._found: dict[int, Answer] = {}
        self._requests: list[tuple[int, int]] = []
        self._unsure = False
        """The answer to a rule's yes-or-no question is neither, so it is asked again."""

    def interpret(self) -> Answer:
        context, own = self._context, self._context.own
        urgent = self._first([rule for rule in self._patterned + self._triggered if rule.urgent])
        if urgent or own.handed_over:
            return self._found[id(urgent.rule)] if urgent else (Meaning(), {})
        if own.undecided and context.spoke_last and (meaning := self._to_offer(own.undecided)):
            return meaning, {}
        if (own.lapsed or own.pending or own.late) and (act := self._to_closed_question()):
            return Meaning(act=act), {}
        self._hear_yes_or_no()
        if context.form and (answer := self._to_form(context.form)):
            return answer
        may_follow = not (context.form or self._patterned_match() or self._payload is not None)
        if may_follow and (values := references.follow_up(self._utterance)):
            carried = own.topic if own.topic_of == context.previous else {}
            return Meaning(follow_up=True, implied=carried), values
        return self._to_rule(self._first(self._patterned + self._triggered))

    def _first(self, rules: list[Rule]) -> Match | None:
        return first_match(self._context, rules, self._values_for)

    def _patterned_match(self) -> Match | None:
        return self._first(self._patterned)

    def _values_for(self, rule: Rule) -> dict[str, Any]:
        if id(rule) not in self._found:
            self._found[id(rule)] = self._read_for(rule)
        meaning, values = self._found[id(rule)]
        many = {name for name in values if self._flows.slots[name].spec.many}
        usable = {n: [f.options[0] for f in founds if f.options] for n, founds in values.items()}
        return meaning.implied | {n: v if n in many else v[0] for n, v in usable.items() if v}

    def _read_for(self, rule: Rule) -> Answer:
        if self._payload is not None:
            return Meaning(), self._payload
        context, view = self._context, None
        if name := rule.form:
            fields = self._flows.forms[name].fields

            def question_for(field: str) -> str | None:
                return field_question(context, name, field) if field in fields else None

            held = context.own.topic if context.own.topic_of == name else {}
            view = FormView("", None, held if context.has("amendment") else {}, question_for)
        values = slot_values(self._utterance, self._flows.wanted(rule), view)
        return Meaning(implied=references.from_topic(self._utterance, rule, values)), values

    def _to_offer(self, offer: Offer) -> Meaning | None:
        utterance, context = self._utterance, self._context
        label, understanding = context.label, context.turn.understanding
        place = picks.by_title(utterance, offer.titles, exact=True)
        if self._payload is not None:
            place = offer.intents.index(label) if label in offer.intents else None
            return None if place is None else Meaning(pick=place)
        if place is None:
            place = picks.by_place(utterance, len(offer.intents), numbers=True)
        act = utterance.plain_act or (place is None and utterance.act_of_intent)
        if place is None and act in ("yes", "repeat"):
            return (
                Meaning(pick=0)
                if (act, len(offer.intents)) == ("yes", 1)
                else Meaning(act="repeat")
            )
        if act in ("no", "cancel") or self._flows.words["refusal"].fullmatch(context.words):
            return Meaning(act="no")
        if place is None and not (label in self._flows.entries and label not in offer.intents):
            place = picks.by_title(utterance, offer.titles, exact=False)
        best = label or next(iter(understanding.candidates), None)
        if place is None and best in offer.intents and not understanding.slots:
            others = set(understanding.candidates[1:]) & set(offer.intents)
            place = None if others else offer.intents.index(best or "")
        if place is None and not label and not understanding.candidates and utterance.readable:
            act = utterance.act(self._question)
            if act == "yes" and len(offer.intents) == 1:
                return Meaning(pick=0)
            return Meaning(act="no") if act in ("no", "cancel") else None
        return None if place is None else Meaning(pick=place)

    def _to_closed_question(self) -> str | None:
        """The act of what answers a question that has lapsed, or a form whose action overran."""
        utterance, context = self._utterance, self._context
        expects = context.turn.expects
        if context.form or utterance.is_request or self._patterned_match():
            return None
        if not (context.spoke_last or (expects and expects.form)):
            return None
        act = utterance.act(self._question)
        return act if act not in ("other", "question", "human") or not context.own.lapsed else None

    def _hear_yes_or_no(self) -> None:
        """Before a rule acts on a yes, the reader has its say, as it does in a form."""
        context, settings = self._context, self._context.settings
        followers = self._flows.followers.get(context.previous or "", [])
        if self._payload is not None or not self._flows.asks_yes_or_no(context.previous):
            return
        if not any(rule.acts for rule in followers) or context.previous in self._flows.forms:
            return
        act = self._utterance.act(self._question)
        intents = {"yes": settings.yes_intents, "no": settings.no_intents}.get(act, [])
        meant = next((i for rule in followers for i in rule.intent if i in intents), None)
        if meant and not (self._utterance.is_request and self._first(self._triggered) is None):
            context.suppose(meant)
            self._triggered = self._flows.triggered(context.turn)
        elif act in ("wait", "repeat") or context.label in settings.yes_intents:
            self._unsure = True

    def _to_form(self, form: OpenForm) -> Answer | None:
        """None for a digression."""
        context, utterance = self._context, self._utterance
        rules = self._patterned + self._triggered
        if context.previous != form.name and self._first([rule for rule in rules if rule.after]):
            return None  # It answers the question that a digression asked.
        if self._unsure:
            return None
        reader = FormAnswer(utterance, form)
        self._question = reader.question
        if self._payload is None and (answer := reader.plain()):
            return answer
        by_pattern = self._patterned_match()
        rival = by_pattern or self._first(self._digressions(form))
        if self._payload is not None:
            return reader.of_payload(self._payload, rival)
        answer = reader.read(rival, by_pattern=bool(by_pattern))
        offered = context.turn.understanding.candidates and not context.label
        if answer and offered and answer[0].act == "question":
            return None
        self._triggered = self._digressions(form)
        return answer

    def _digressions(self, form: OpenForm) -> list[Rule]:
        """A rule that fits almost anything interrupts a form only for a question."""
        if self._context.label in self._context.settings.steering_intents:
            return []
        return [
            rule
            for rule in self._triggered
            if rule.form != form.name
            and (self._utterance.is_question or (rule.intent and ANY not in rule.intent))
        ]

    def _to_rule(self, match: Match | None) -> Answer:
        context, utterance, flows = self._context, self._utterance, self._flows
        if self._unsure:
            return Meaning(act="repeat"), {}
        if match:
            meaning, values = self._found[id(match.rule)]
        else:  # Another responder may want them.
            wanted = list(flows.slots.values())
            meaning, values = Meaning(), self._payload or slot_values(utterance, wanted)
        if self._payload is not None or not utterance.readable:
            return meaning, values
        unsure = not utterance.intent_is_sure
        long = len(context.turn.tokens) >= _FEWEST_TOKENS_OF_TWO_REQUESTS
        if flows.forms and long and (match or unsure) and context.label not in flows.entries:
            self._requests = utterance.read().requests
        if match and match.rule.acts and self._is_negated(match.rule):
            return Meaning(act="cancel"), {}
        if match and match.rule.form and not match.rule.values:
            known = {*values, *meaning.implied}
            meaning.implied |= references.said_earlier(context, match.rule.form, known)
        if (unsure or not match) and context.label not in flows.entries:
            if utterance.plain_act == "repeat":
                meaning.act = "repeat"
            elif context.settings.hand_over or (flows.forms and unsure):
                act = utterance.act("")
                meaning.act = act if act in ("repeat", "human") else None
        return meaning, values

    def _is_negated(self, rule: Rule) -> bool:
        """ "Don't set a timer" is, but "I don't need the timer" asks for a rule that cancels it."""
        context = self._context
        if (
            not context.has("negation")
            or rule.after
            or context.label in context.settings.steering_intents
        ):
            return False
        names = f"{rule.known_as} {rule.form or ''}".replace("_", " ")
        if self._flows.words["undoing"].search(names) and not context.has("prohibition"):
            return False
        return self._utterance.act("") == "cancel"

    def understanding(self, meaning: Meaning, values: SlotValues) -> Understanding:
        """The turn's, with the resolved values in place of the tags that they came from."""
        context, utterance = self._context, self._utterance
        turn, text, meaning.payload = context.turn, context.turn.text, self._payload is not None
        slots = [
            Slot(
                name=name,
                start=start,
                end=end,
                text=text[start:end],
                value=options[0],
                options=list(options) if len(options) > 1 else [],
            )
            for name, founds in values.items()
            for _, start, end, options in founds
            if options
        ]
        slots += self._other_tags(meaning, values)
        update: dict[str, Any] = {"slots": sorted(slots, key=lambda slot: slot.start)}
        if self._requests:
            update["requests"] = self._requests
        if context.form and turn.history and (meaning.for_form and values):
            # A name in another script says nothing about the language that the user speaks.
            texts = [
                f
                for n, fs in values.items()
                for f in fs
                if self._flows.slots[n].kind not in MEASURES
            ]
            if texts and not utterance.beside(texts) and turn.expects:
                update["lang"] = guess_language(
                    turn.expects.question, self._flows.context.languages
                )[0]
        if not turn.final and utterance.readable:
            update["finished"] = self._finished(meaning, values)
        return turn.understanding.model_copy(update=update)

    def _other_tags(self, meaning: Meaning, values: SlotValues) -> list[Slot]:
        """The tags that no rule or form looked at, with the values of their slots' types."""
        tags, slots = self._context.turn.understanding.slots, self._flows.slots
        foreign = [tag for tag in tags if tag.name not in slots]
        if meaning.for_form or meaning.payload or meaning.act == "cancel":
            return foreign
        taken = [found for founds in values.values() for found in founds]
        names = {
            tag.name
            for tag in tags
            if tag.name in slots
            and tag.name not in {*values, *meaning.implied}
            and not any(found.overlaps(tag.start, tag.end) for found in taken)
        }
        wanted = [slot for slot in slots.values() if names & {slot.name, *slot.spec.entity}]
        text = self._context.turn.text
        return foreign + [
            Slot(name=name, start=start, end=end, text=text[start:end], value=options[0])
            for name, founds in slot_values(self._utterance, wanted).items()
            for _, start, end, options in founds
            if options and name not in values
        ]

    def _finished(self, meaning: Meaning, values: SlotValues) -> float:
        if meaning.digits:
            return 0.02
        asked = self._context.form and self._context.form.asked
        whole_number = asked in values and self._flows.slots[asked or ""].kind == "phone"
        if meaning.payload or whole_number:
            return 0.98
        return self._utterance.read(self._question).finished
