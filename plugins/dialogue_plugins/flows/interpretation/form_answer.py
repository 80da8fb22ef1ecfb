"""What an utterance means to the open form: values, a yes or no, a field to change, or nothing."""

from pydantic import JsonValue

from dialogue import fold
from dialogue_plugins.entities.found import Found
from dialogue_plugins.entities.times import in_period
from dialogue_plugins.flows.definition.slot_types import MEASURES, SlotType
from dialogue_plugins.flows.forms.questions import field_question, pending_question
from dialogue_plugins.flows.interpretation import asides, digits, parsing, picks
from dialogue_plugins.flows.interpretation.claims import FormView
from dialogue_plugins.flows.interpretation.meaning import Meaning
from dialogue_plugins.flows.interpretation.slot_values import SlotValues, slot_values
from dialogue_plugins.flows.interpretation.utterance import Utterance
from dialogue_plugins.flows.rules import Match
from dialogue_plugins.flows.state import OpenForm

Answer = tuple[Meaning, SlotValues]

_VERDICTS = ("yes", "no", "change")
_ABOUT_THE_QUESTION = ("yes", "no", "wait", "repeat", "back")


class FormAnswer:
    def __init__(self, utterance: Utterance, form: OpenForm) -> None:
        self._utterance, self._form = utterance, form
        self._context = context = utterance.context
        self._fields = context.flows.forms[form.name].fields
        self._slots = [context.flows.slots[name] for name in self._fields]
        self._asked = context.flows.slots[form.asked] if form.asked else None
        self._expects = pending_question(context, form)
        self.question = self._expects.question

    def of_payload(self, values: SlotValues, rival: Match | None) -> Answer | None:
        act = self._utterance.act_of_intent
        values = {name: founds for name, founds in values.items() if name in self._fields}
        if answer := self._of_intent() or (act and not values and self._of_act(act)):
            return answer
        return None if rival and self._utterance.is_request else self._answer("inform", values)

    def plain(self) -> Answer | None:
        """An answer that is too plain to need the reader or to heed the classifier."""
        utterance, slot = self._utterance, self._asked
        if slot and (picked := self._picked(slot)):
            return self._giving(slot, picked[0])
        if utterance.plain_act:
            return self._of_act(utterance.plain_act)
        if not slot or slot.kind == "text" or self._form.digits or len(utterance.text) > 60:
            return None
        founds = parsing.listed(utterance, slot, expected=True)
        measured = not founds and slot.kind in MEASURES
        if measured:
            founds = [found for found in utterance.scanned if found.kind in (slot.kind, "number")]
        words = self._context.flows.words
        if len(founds) != 1 or not words.only("picking", utterance.beside(founds)):
            return None
        if measured:
            founds = [parsing.parse(utterance, slot, founds[0].start, founds[0].end)]
        others = (each for each in self._slots if each is not slot and each.spec.words)
        names_another = any(other.named.search(self._context.words) for other in others)
        if names_another or not founds[0].options:
            return None
        return self._answer("inform", {slot.name: founds})

    def read(self, rival: Match | None, *, by_pattern: bool) -> Answer | None:
        """None for a digression to the `rival` rule."""
        utterance, form, slot, act = self._utterance, self._form, self._asked, self._act()
        request = rival if by_pattern or utterance.is_request else None
        if (act == "inform" or (act == "other" and not request)) and (answer := self._in_pieces()):
            return answer
        values = self._marked_values(act, request)
        if not (values or request) and act in ("inform", "other", "unknown", "back"):
            values = self._parsed_answer()
            if slot and values and act in ("other", "unknown"):  # It may be only a remark.
                options = values[slot.name][0].options
                proposal = options[0] if len(options) == 1 else None
                return None if rival else (Meaning(act=act, for_form=True, proposal=proposal), {})
        mentions = not request and asides.only_mentions(utterance, form, values)
        if mentions and (answer := self._whole_text(act)):
            return answer
        if act not in _VERDICTS and asides.is_aside(utterance, form, values, self._informs, rival):
            return self._without_values("other", {}, rival, request)
        if slot and slot.kind == "boolean" and values and utterance.starts_with_yes:
            values |= self._giving(slot, True)[1]  # "Yes, and on Friday."

        usable = {name: founds for name, founds in values.items() if founds[0].options}
        if usable and not (
            request
            and asides.gives_way(utterance, usable, self._informs, request, by_pattern=by_pattern)
        ):
            return self._answer("yes" if self._agrees(act, values) else "inform", values)
        if not (usable or by_pattern) and (answer := self._of_intent()):
            return answer
        return self._without_values(act, values, rival, request)

    def _act(self) -> str:
        act, slot = self._utterance.act(self.question), self._asked
        if slot and self._expects.type == "confirmation" and act not in ("yes", "no"):
            # They pass over what was proposed for the field, and answer its question afresh.
            self.question = field_question(self._context, self._form.name, slot.name)
            return self._utterance.act(self.question)
        return act

    def _marked_values(self, act: str, request: Match | None) -> SlotValues:
        if act in ("inform", *_VERDICTS) or (act != "question" and self._informs >= 0.3):
            return self.values()
        return self._listed_answer() if act in ("other", "unknown") and not request else {}

    def _without_values(
        self, act: str, values: SlotValues, rival: Match | None, request: Match | None
    ) -> Answer | None:
        """`values` are those that can't be taken. `request` is the rival, if that is sure."""
        utterance, context = self._utterance, self._context
        if utterance.insists_on_a_person(self.question):
            return self._of_act("human")
        if act == "cancel":
            # "Cancel the timer" ends a timer form, but is a digression from a booking.
            ours = self._form.name.lower() in f"{context.words} {context.label}"
            return None if request and not ours else self._of_act(act)
        if act == "yes" and not request and (values or self._names_another_moment()):
            act = "change"
        field = self._field_to_change(act, values) if act in ("change", "no", "inform") else None
        if field and (act == "change" or not request):
            return Meaning(act="change", for_form=True, field=field), {}
        if act in _ABOUT_THE_QUESTION and not (request and (values or self._is_doubtful(act))):
            return self._of_act(act)
        if not request and (answer := self._whole_text(act)):
            return answer
        if request or (rival and act in ("question", "other", "human")):
            return None
        return self._of_act("cancel" if utterance.act_of_intent == "cancel" else act)

    @property
    def _informs(self) -> float:
        utterance = self._utterance
        return utterance.read(self.question).acts["inform"] if utterance.readable else 0.5

    def _answer(self, act: str, values: SlotValues) -> Answer:
        asked = self._form.asked or ""
        if (doubts := self._form.doubts.get(asked)) and len(values.get(asked, ())) == 1:
            # 10時半で takes the 10:30 that was offered, and not 22:30.
            found = values[asked][0]
            offered = tuple(option for option in found.options if option in doubts)
            values[asked] = [found._replace(options=offered or found.options)]
        return Meaning(act=act, for_form=True), values

    def _giving(self, slot: SlotType, value: JsonValue) -> Answer:
        if value is None:
            return Meaning(act="inform", for_form=True, implied={slot.name: None}), {}
        found = Found(slot.kind, 0, len(self._utterance.text), (value,))
        return self._answer("inform", {slot.name: [found]})

    def _of_act(self, act: str) -> Answer:
        """A yes or a no may be the value of the slot that was asked for."""
        slot, settings = self._asked, self._context.settings
        doubts = self._form.doubts.get(slot.name, []) if slot else []
        if slot and act in ("yes", "no") and not doubts:
            for intent in settings.yes_intents if act == "yes" else settings.no_intents:
                if intent in slot.spec.intents:
                    return self._giving(slot, slot.spec.intents[intent])
            if slot.kind == "boolean":
                return self._giving(slot, act == "yes")
        if slot and act == "yes" and len(doubts) == 1:
            return self._giving(slot, doubts[0])
        if slot and act in ("no", "unknown") and self._fields[slot.name].optional:
            return self._giving(slot, None)
        return self._answer(act, {})

    def _of_intent(self) -> Answer | None:
        """The value that the slot's `intents` give."""
        slot, label = self._asked, self._context.label or ""
        if slot and label in slot.spec.intents and self._utterance.intent_is_sure:
            return self._giving(slot, slot.spec.intents[label])
        return None

    def _picked(self, slot: SlotType) -> list[JsonValue]:
        """The option that was picked by its title, its place, or "in the evening"."""
        utterance, doubts = self._utterance, self._form.doubts.get(slot.name)
        if not doubts:
            return []
        titles = [[slot.title(value, self._context.turn.lang)] for value in doubts]
        numbered = len(doubts) > 1 and slot.kind not in MEASURES
        place = picks.by_title(utterance, titles, exact=True)
        if place is None:
            place = picks.by_place(utterance, len(doubts), numbers=numbered)
        if place is not None:
            return [doubts[place]]
        if slot.kind == "time" and len(doubts) > 1 and not self._context.has("negation"):
            meant = in_period(tuple(doubts), utterance.text)
            if len(meant) == 1 and not any(found.options for found in utterance.scanned):
                return list(meant)
        return []

    def values(self) -> SlotValues:
        utterance, form, slot = self._utterance, self._form, self._asked

        def question_for(name: str) -> str:
            self._context.values = form.values
            return field_question(self._context, form.name, name)

        view = FormView(self.question, slot, form.values, question_for)
        values = slot_values(utterance, self._slots, view)
        if slot and slot.kind == "text" and not (slot.is_name or self._context.has("correction")):
            # "A fever since Monday" doesn't move the appointment.
            kept = form.values.keys() - {slot.name} if slot.name in values else ()
            values = {name: founds for name, founds in values.items() if name not in kept}
        if slot and not utterance.readable and slot.name not in values and slot.kind in MEASURES:
            found = parsing.parse(utterance, slot, 0, len(utterance.text))
            values = values or ({slot.name: [found]} if found.options else {})
        return values

    def _listed_answer(self) -> SlotValues:
        """The reader can't know that an odd word is one of a choice's values."""
        if not (slot := self._asked) or slot.kind in MEASURES or self._context.has("negation"):
            return {}
        listed = parsing.listed(self._utterance, slot, expected=True)
        return {slot.name: listed} if len(listed) == 1 else {}

    def _parsed_answer(self) -> SlotValues:
        """The one day, time or length that was asked for, where the reader has marked none."""
        slot, context = self._asked, self._context
        if not slot or slot.kind not in ("date", "time", "duration") or context.has("negation"):
            return {}
        founds = [found for found in self._utterance.scanned if found.kind == slot.kind]
        if len(founds) != 1 or context.is_question:
            return {}
        return {slot.name: [founds[0]._replace(options=slot.fitting(founds[0].options))]}

    def _in_pieces(self) -> Answer | None:
        slot = self._asked
        heard = slot and digits.listen(self._utterance, slot, self.question, self._form.digits)
        if not (slot and heard):
            return None
        if not heard.options:
            return Meaning(act="inform", for_form=True, digits=heard.so_far), {}
        found = Found(slot.kind, heard.start, heard.end, heard.options)
        others = {n: f for n, f in self.values().items() if not f[0].overlaps(*found[1:3])}
        return self._answer("inform", others | {slot.name: [found]})

    def _is_doubtful(self, act: str) -> bool:
        if act == "wait":  # It only leads in to the request.
            return True
        reading = self._utterance.read(self.question) if self._utterance.readable else None
        return act != "repeat" and not (reading and reading.confidence >= 0.8)

    def _agrees(self, act: str, values: SlotValues) -> bool:
        """Whether it is a yes that only repeats the form's values, as "yes, 3 people" may be."""
        held = self._form.values
        return (
            self._asked is None
            and (
                act == "yes" or (self._utterance.starts_with_yes and not self._context.is_question)
            )
            and all(founds[0].options == (held.get(name),) for name, founds in values.items())
        )

    def _names_another_moment(self) -> bool:
        """Whether a yes also has a day or time that isn't the form's, which the reader missed."""
        held = self._form.values
        return self._asked is None and any(
            found.kind == slot.kind and found.options and held[slot.name] not in found.options
            for slot in self._slots
            if slot.kind in ("date", "time") and slot.name in held
            for found in self._utterance.scanned
            if not any(value in found.options for value in held.values())
        )

    def _field_to_change(self, act: str, values: SlotValues) -> str | None:
        """The field that was named, or whose value was turned down with no other given."""
        form, words = self._form, self._utterance.folded.text  # It keeps "the time's" apart.
        named = [name for name in values if name in form.values]
        if not named and (act == "change" or form.changing or (act == "no" and not form.asked)):
            found = {slot.name: slot.named.search(words) for slot in self._slots}
            longest = max((len(match[0]) for match in found.values() if match), default=0)
            named = [name for name, match in found.items() if match and len(match[0]) == longest]
        return named[0] if len(named) == 1 else None

    def _whole_text(self, act: str) -> Answer | None:
        """All of the utterance, for a text field in which the reader found no answer."""
        utterance, slot = self._utterance, self._asked
        if not (slot and slot.kind == "text" and self._context.words) or act == "question":
            return None
        start, end = fold(utterance.text).span(0, len(self._context.words))
        if asides.is_repeated(utterance, self._form) or (
            act == "inform" and not utterance.readable
        ):
            listed = parsing.listed(utterance, slot, expected=True)
            founds = parsing.as_text(utterance, slot, start, end, listed)
            return self._answer("inform", {slot.name: founds})
        if slot.is_name or slot.spec.many or act not in ("inform", "other") or self._informs < 0.05:
            return None
        return Meaning(act="other", for_form=True, proposal=utterance.text[start:end]), {}
