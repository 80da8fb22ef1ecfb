"""Filling a form, one utterance at a time."""

from typing import Any

from dialogue import fold
from dialogue_plugins.flows import cues
from dialogue_plugins.flows.formats import FORMATS
from dialogue_plugins.flows.memory import OpenForm
from dialogue_plugins.flows.scene import Scene
from dialogue_plugins.flows.slots import SlotType
from dialogue_plugins.flows.values.found import Found
from dialogue_plugins.flows.values.times import clock_times, period_in

_MOST_MISSES = 3
_SURE = 0.7
"""Below this confidence, an intent gives way to anything that reads as an answer."""

Heard = dict[str, list[Found]]


async def open_form(scene: Scene, name: str, given: dict[str, Any], heard: Heard) -> None:
    """Start the form, or go back to it, with the values known so far."""
    forms = scene.memory.forms
    waiting = next((each for each in forms if each.name == name), None)
    forms[:] = [each for each in forms if each is not waiting] + [waiting or OpenForm(name=name)]
    filling = Filling(scene)
    known = {name: [Found("given", 0, 0, (value,))] for name, value in given.items()}
    await filling.take(known | heard)
    await filling.advance()


async def resume_form(scene: Scene) -> None:
    if scene.memory.forms:
        await Filling(scene).advance()


class Filling:
    """The form that is open, in this turn."""

    def __init__(self, scene: Scene) -> None:
        self._scene = scene
        self._hearing = scene.hearing
        self._open = scene.memory.forms[-1]
        self._form = scene.book.forms[self._open.name]
        self._slots = [scene.book.slots[name] for name in self._form.fields]
        self._asked = scene.book.slots[self._open.asked] if self._open.asked else None
        scene.values = self._open.values

    async def answer(self, *, rival: bool) -> bool:
        """Take the utterance, unless it is a digression that the `rival` rule should answer."""
        scene, words = self._scene, self._hearing.words
        best = scene.turn.understanding.labels.get(scene.book.settings.task)
        label = scene.turn.label(scene.book.settings.task)
        sure = best is not None and best.confidence >= _SURE
        question = cues.is_question(words, scene.turn.text)
        said = cues.verdict(words, proposal=self._asked is None)

        heard = {} if said == "wait" else self._settle_doubt() or self._read()
        founds = [found for founds in heard.values() for found in founds]
        bare = bool(heard) and self._hearing.says_only(founds, self._slots)
        verdict = None if bare else said or (self._by_intent(label) if sure and not heard else None)
        if not bare:
            heard |= self._from_meaning(label, verdict)
            text, plainly = self._free_text(heard, question=question or verdict is not None)
            steering = verdict or self._by_intent(label) or self._named_field() or plainly
            answers = (heard or text) and not sure and not question
            if rival and not (
                steering or answers or self._asked and label in self._asked.spec.intents
            ):
                return False
            if not (heard or text or question or verdict) and cues.mentions_cancelling(words):
                verdict = "cancel"
            if question and not cues.is_correction(words) and self._open.asked not in heard:
                heard = {}  # "Are you open on Sunday?" doesn't move the booking.
            heard |= text
        scene.heard = heard
        await self._act(heard, verdict, agreed=bare and said is None and self._starts_with_yes())
        return True

    async def _act(self, heard: Heard, verdict: cues.Verdict | None, *, agreed: bool) -> None:
        scene, confirming = self._scene, self._asked is None
        was_changing, self._open.changing = self._open.changing, False
        misses, self._open.misses = self._open.misses, 0
        if verdict == "cancel":
            scene.say(
                self._form.cancelled or scene.book.phrases["cancelled"],
                literal=self._form.literal and bool(self._form.cancelled),
            )
            return await self._close()
        if heard:
            before = dict(self._open.values)
            await self.take(heard)
            if confirming and agreed and before == self._open.values and not self._open.doubts:
                return await self._finish()
        elif named := self._named_field():
            self._open.values.pop(named.name, None)
            return self._ask(named.name)
        elif confirming and verdict == "yes" and not was_changing:
            return await self._finish()
        elif confirming and verdict == "no" and not was_changing:
            self._open.changing = True
            return scene.say_phrase("change")
        elif verdict != "wait" and not (confirming and verdict):
            self._open.misses = misses + 1
            if self._open.misses >= _MOST_MISSES:
                scene.say_phrase("abandoned")
                return await self._close()
            scene.say_phrase("unclear")
        await self.advance()

    def _read(self) -> Heard:
        focus = self._asked
        if focus and self._open.values and cues.is_correction(self._hearing.words):
            # "No, the 5th" is about the last answer, even if it would fit the next question.
            latest = self._scene.book.slots[next(reversed(self._open.values))]
            corrected = self._hearing.read(self._slots, latest)
            if latest.name in corrected and latest.kind in (focus.kind, "number"):
                return self._own(corrected)
        return self._own(self._hearing.read(self._slots, focus))

    def _own(self, heard: Heard) -> Heard:
        heard = {name: founds for name, founds in heard.items() if name in self._form.fields}
        if (
            self._asked
            and self._asked.kind == "text"
            and not cues.is_correction(self._hearing.words)
        ):
            if self._hearing.words.isdigit():  # A room number, say, and not a number of people.
                return {name: founds for name, founds in heard.items() if name == self._asked.name}
        return heard

    def _settle_doubt(self) -> Heard:
        """The answer to "7 AM or 7 PM?"."""
        options = self._open.doubts.get(self._open.asked or "")
        if not options or not self._asked:
            return {}
        words = self._hearing.words
        place = None if words.isdigit() else cues.chosen_place(words)
        if place is not None:
            chosen = [options[place]]
        elif self._asked.kind == "time" and (period := period_in(self._hearing.folded.text)):
            hour, _, minute = str(options[0]).partition(":")
            meant = clock_times(str(int(hour) % 12 or 12), int(minute), period)
            chosen = [] if self._hearing.read([self._asked]) else [o for o in options if o in meant]
        else:
            chosen = []
        whole = Found(self._asked.kind, 0, len(self._scene.turn.text), tuple(chosen))
        return {self._asked.name: [whole]} if chosen else {}

    def _from_meaning(self, label: str | None, verdict: cues.Verdict | None) -> Heard:
        """The value that a yes, a no or an intent gives the slot that was asked for."""
        if not (slot := self._asked):
            return {}
        settings = self._scene.book.settings
        meant = {"yes": settings.yes_intents, "no": settings.no_intents}.get(verdict or "", [])
        value: Any
        if intents := [each for each in (*meant, label) if each in slot.spec.intents]:
            value = slot.spec.intents[intents[0] or ""]
        elif slot.kind == "boolean" and verdict in ("yes", "no"):
            value = verdict == "yes"
        elif self._form.fields[slot.name].optional and verdict == "no":
            value = None
        else:
            return {}
        return {slot.name: [Found(slot.kind, 0, len(self._scene.turn.text), (value,))]}

    def _free_text(self, heard: Heard, *, question: bool) -> tuple[Heard, bool]:
        """The utterance as a text slot's value, and whether it was plainly offered as that."""
        if question or cues.is_no_answer(self._hearing.words):
            return {}, False
        for slot in sorted(self._slots, key=lambda slot: slot is not self._asked):
            if slot.kind == "text" and slot.name not in heard:
                founds, plainly = self._hearing.whole_answer(slot)
                correcting = heard and cues.is_correction(self._hearing.words)
                if founds and (plainly or (slot is self._asked and not correcting)):
                    return {slot.name: self._without(founds, heard)}, plainly
        return {}, False

    def _without(self, founds: list[Found], heard: Heard) -> list[Found]:
        """Cut "Sato, 4 people" at the comma, if only other values follow it."""
        [found], text = founds, self._scene.turn.text
        others = [other for each in heard.values() for other in each]
        for end in range(found.start + 1, min([other.start for other in others], default=0)):
            name = Found("text", found.start, end, (text[found.start : end].removesuffix("です"),))
            if text[end] in ",、。" and self._hearing.says_only([name._replace(start=0), *others]):
                return [name]
        # Otherwise the values are part of the text, as in "the 3 little pigs".
        for slot_name in [name for name in heard if name in self._open.values]:
            del heard[slot_name]
        return founds

    def _by_intent(self, label: str | None) -> cues.Verdict | None:
        settings = self._scene.book.settings
        if label in settings.cancel_intents:
            return "cancel"
        if self._asked and self._asked.kind == "text" and not self._asked.spec.intents:
            return None
        return (
            "yes"
            if label in settings.yes_intents
            else "no"
            if label in settings.no_intents
            else None
        )

    def _starts_with_yes(self) -> bool:
        first = fold(self._scene.turn.text.replace("、", ",").partition(",")[0]).text
        return cues.verdict(first, proposal=True) == "yes" and not self._open.changing

    def _named_field(self) -> SlotType | None:
        """The field in "change the time"."""
        words = self._hearing.words
        if self._asked and not cues.is_correction(words):
            return None
        named = [
            slot
            for slot in self._slots
            if slot.named.search(words) and cues.only_small_words(slot.named.sub(" ", words))
        ]
        return named[0] if len(named) == 1 else None

    async def take(self, heard: Heard) -> None:
        values, doubts = self._open.values, self._open.doubts
        for slot in self._slots:
            if founds := heard.get(slot.name):
                values.pop(slot.name, None)
                doubts.pop(slot.name, None)
                options = founds[0].options
                if slot.spec.many and founds[0].kind != "given":
                    values[slot.name] = [found.options[0] for found in founds]
                elif len(options) == 1:
                    values[slot.name] = options[0]
                elif len(options) == 2:
                    doubts[slot.name] = sorted(options, key=str)
        # Every value is checked again, since a new one can spoil an old: a day and its hours.
        for name in reversed(list(values)):
            field = self._form.fields[name]
            fine = values[name] is None or self._scene.holds(field.check, if_unknown=True)
            if fine and field.validator and name in heard and values[name] is not None:
                fine = await self._scene.run(field.validator)
            if not fine:
                wording = field.invalid or self._scene.book.phrases["invalid"]
                self._scene.say(wording, literal=self._form.literal and bool(field.invalid))
                del values[name]

    async def advance(self) -> None:
        """Ask for what is missing, or else confirm or finish."""
        scene = self._scene
        scene.memory.last = self._open.name
        for name, options in self._open.doubts.items():
            self._open.asked = name
            say = FORMATS.get(scene.book.slots[name].kind, lambda value, lang: str(value))
            first, second = (say(option, scene.turn.lang) for option in options)
            return scene.say_phrase("which", first=first, second=second)
        known = scene.slots()
        for name, field in self._form.fields.items():
            if name not in self._open.values and known[name] is None and scene.holds(field.when):
                return self._ask(name)
        self._open.asked, self._open.changing = None, False
        if not self._form.confirm:
            return await self._finish()
        scene.say(self._form.confirm, literal=self._form.literal)

    def _ask(self, name: str) -> None:
        field = self._form.fields[name]
        self._open.asked = name
        self._scene.say(field.ask, literal=self._form.literal)
        self._scene.data = field.data or self._scene.data

    async def _finish(self) -> None:
        scene = self._scene
        scene.remember(self._open.values)
        await scene.perform(self._form)
        if not self._form.form:
            return await self._close()
        scene.memory.forms.pop()
        await open_form(scene, self._form.form, self._open.values, {})

    async def _close(self) -> None:
        self._scene.memory.last = self._scene.memory.forms.pop().name
        await resume_form(self._scene)
