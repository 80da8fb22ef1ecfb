"""What an utterance means to the open form: values, a yes or no, a field's name, or nothing."""

from typing import Any, NamedTuple

from dialogue import fold
from dialogue_plugins.entities.found import Found
from dialogue_plugins.entities.times import clock_times, period_in
from dialogue_plugins.flows.definition.slot_types import SlotType
from dialogue_plugins.flows.forms import keywords
from dialogue_plugins.flows.forms.slot_assignment import Heard
from dialogue_plugins.flows.reply_builder import ReplyBuilder

_SURE = 0.7
"""Below this confidence, an intent gives way to anything that reads as an answer."""


class Meaning(NamedTuple):
    heard: Heard
    verdict: keywords.Verdict | None = None
    named: str | None = None
    """The field that the user wants to change, as in "the time is wrong"."""


class Listener:
    def __init__(self, scene: ReplyBuilder) -> None:
        self._scene = scene
        self._settings = scene.book.settings
        self._hearing = scene.hearing
        self._words = scene.hearing.words
        self._open = scene.memory.forms[-1]
        self._fields = scene.book.forms[self._open.name].fields
        self._slots = [scene.book.slots[name] for name in self._fields]
        self._asked = scene.book.slots[self._open.asked] if self._open.asked else None
        self._label = scene.turn.label(self._settings.task)
        self._correcting = keywords.is_correction(self._words)

    def interpret(self, *, rival: bool, certain: bool) -> Meaning | None:
        """None for a digression to the `rival` rule, which is `certain` if its pattern fired."""
        verdict = keywords.verdict(self._words, proposal=self._asked is None)
        heard = {} if verdict == "wait" else self._settled_doubt() or self._values()
        founds = [found for each in heard.values() for found in each]
        # What the words alone settle goes before the classifier, which never saw the question.
        if heard and self._hearing.says_only(founds, self._slots):
            return Meaning(heard, "yes" if not self._asked and self._starts_with_yes() else None)
        if named := self._named_field():
            return Meaning({}, named=named)
        if verdict:
            return Meaning(self._implied(verdict), verdict)
        question = keywords.is_question(self._words, self._scene.turn.text)
        text, plainly = ({}, False) if question else self._free_text(heard)
        if plainly:
            return Meaning(text)
        # "Cancel the timer" ends a timer form, but is a digression from a booking.
        ours = self._open.name.lower() in f"{self._words} {self._label}"
        cancelling = keywords.mentions_cancelling(self._words) and not question
        if cancelling and (ours or not (rival or heard or text)):
            return Meaning({}, "cancel")
        return None if certain else self._weighed(heard, text, rival=rival, question=question)

    def _weighed(self, heard: Heard, text: Heard, *, rival: bool, question: bool) -> Meaning | None:
        """Weigh what reads as an answer against the intent."""
        turn = self._scene.turn
        sure = (
            self._label not in (None, *self._settings.answer_intents)
            and turn.understanding.labels[self._settings.task].confidence >= _SURE
        )
        by_intent = self._verdict_of_intent()
        if not heard and (implied := self._implied(by_intent if sure else None)):
            return Meaning(implied)
        if by_intent and sure and not heard:
            return Meaning({}, by_intent)
        repeated = self._open.misses and [each.user for each in turn.history[-1:]] == [turn.text]
        if (rival or (sure and not repeated)) and text and keywords.is_sentence(self._words):
            heard, text = {}, {}  # "I like turtles" is no name, unless the user insists.
        if rival and not by_intent and (sure or question or not (heard or text)):
            return None
        if question and not self._correcting and self._open.asked not in heard:
            return Meaning({})  # "Are you open on Sunday?" doesn't move the booking.
        return Meaning(text or heard)

    def _values(self) -> Heard:
        asked, heard = self._asked, None
        if asked and self._open.values and self._correcting:
            # "No, the 5th" is about the last answer, even if it would fit the next question.
            latest = self._scene.book.slots[next(reversed(self._open.values))]
            corrected = self._hearing.read(self._slots, latest)
            if latest.name in corrected and latest.kind in (asked.kind, "number"):
                heard = corrected
        heard = heard or self._hearing.read(self._slots, asked)
        # Asked for text, "12" is a room number, say, and not a number of people.
        # Nor does "the first" change the date while something else is being asked.
        is_number = asked and asked.kind == "text" and self._words.isdigit()
        only_asked = is_number or (asked and self._words.endswith(("first", "second")))
        names = [self._open.asked] if only_asked and not self._correcting else self._fields
        heard = {name: founds for name, founds in heard.items() if name in names}
        if asked and asked.kind == "text" and list(heard) == [asked.name]:
            heard[asked.name] = self._widened(asked, heard[asked.name])
        return heard

    def _widened(self, slot: SlotType, tagged: list[Found]) -> list[Found]:
        """All of "Will Smith" or 田中太郎 where the understander tagged only a part."""
        whole, _ = self._hearing.whole_answer(slot)
        if whole and len(tagged) == 1 and tagged[0].kind == "text":
            text = self._scene.turn.text[whole.start : whole.end]
            if keywords.is_one_name(text):
                return [whole]
        return tagged

    def _settled_doubt(self) -> Heard:
        """The answer to "7 AM or 7 PM?"."""
        options = self._open.doubts.get(self._open.asked or "")
        if not options or not self._asked or self._hearing.read([self._asked], self._asked):
            return {}
        if (place := keywords.chosen_place(self._words)) is not None:
            return self._as_answer(options[place])
        if self._asked.kind == "time" and (period := period_in(self._hearing.folded.text)):
            hour, _, minute = str(options[0]).partition(":")
            meant = clock_times(str(int(hour) % 12 or 12), int(minute), period)
            return self._as_answer(meant[0]) if len(meant) == 1 else {}
        return {}

    def _implied(self, verdict: keywords.Verdict | None) -> Heard:
        """The value that a yes, a no or an intent gives the slot that was asked for."""
        if not (slot := self._asked) or verdict in ("cancel", "wait"):
            return {}
        meant = {"yes": self._settings.yes_intents, "no": self._settings.no_intents}
        for intent in meant[verdict] if verdict else [self._label or ""]:
            if intent in slot.spec.intents:
                return self._as_answer(slot.spec.intents[intent])
        if slot.kind == "boolean" and verdict:
            return self._as_answer(verdict == "yes")
        return self._as_answer(None) if verdict == "no" and self._fields[slot.name].optional else {}

    def _as_answer(self, value: Any) -> Heard:
        assert self._asked
        whole = Found(self._asked.kind, 0, len(self._scene.turn.text), (value,))
        return {self._asked.name: [whole]}

    def _free_text(self, heard: Heard) -> tuple[Heard, bool]:
        """The values if the utterance is free text, and whether it was plainly offered as that."""
        if keywords.is_no_answer(self._words):
            return {}, False
        for slot in sorted(self._slots, key=lambda slot: slot is not self._asked):
            if slot.kind == "text":
                found, plainly = self._hearing.whole_answer(slot)
                if slot.name in heard:
                    return (heard, True) if plainly else ({}, False)
                expected = slot is self._asked and not (heard and self._correcting)
                if found and (plainly or expected):
                    return self._beside_values(slot, found, heard), plainly
        return {}, False

    def _beside_values(self, slot: SlotType, found: Found, heard: Heard) -> Heard:
        """Cut "Sato, 4 people" at the comma. In "the 3 little pigs" the value is just text."""
        text = self._scene.turn.text
        others = [other for each in heard.values() for other in each]
        for end in range(found.start + 1, min([other.start for other in others], default=0)):
            if text[end] in ",、。":
                value = text[found.start : end].removesuffix("です")
                head = Found("text", found.start, found.start + len(value), (value,))
                if value and self._hearing.says_only([head._replace(start=0), *others]):
                    return heard | {slot.name: [head]}
                break
        return {slot.name: self._hearing.items(slot, found, ("and", "と", "や"))}

    def _verdict_of_intent(self) -> keywords.Verdict | None:
        if self._label in self._settings.cancel_intents:
            return "cancel"
        if self._label in self._settings.yes_intents:
            return "yes"
        return "no" if self._label in self._settings.no_intents else None

    def _starts_with_yes(self) -> bool:
        first = self._hearing.folded.text.replace("、", ",").partition(",")[0]
        return keywords.verdict(fold(first).text, proposal=True) == "yes"

    def _named_field(self) -> str | None:
        if self._asked and not self._correcting:
            return None
        named = [
            slot.name
            for slot in self._slots
            if slot.named.search(self._words)
            and keywords.only_small_words(slot.named.sub(" ", self._words))
        ]
        return named[0] if len(named) == 1 else None
