"""Filling a form, one utterance at a time."""

from typing import Any

from dialogue_plugins.entities.found import Found
from dialogue_plugins.flows.definition.schema import Phrase, Wording
from dialogue_plugins.flows.formats import FORMATS
from dialogue_plugins.flows.forms.answers import Meaning
from dialogue_plugins.flows.forms.slot_assignment import Heard
from dialogue_plugins.flows.reply_builder import ReplyBuilder
from dialogue_plugins.flows.state import OpenForm

_MOST_MISSES = 3


async def open_form(scene: ReplyBuilder, name: str, given: dict[str, Any], heard: Heard) -> None:
    """Start the form, or go back to it, with the values known so far."""
    forms = scene.memory.forms
    waiting = next((each for each in forms if each.name == name), None)
    forms[:] = [each for each in forms if each is not waiting] + [waiting or OpenForm(name=name)]
    filling = Filling(scene)
    known = {name: [Found("given", 0, 0, (value,))] for name, value in given.items()}
    await filling.take(known | heard)
    await filling.advance()


async def resume_form(scene: ReplyBuilder) -> None:
    if scene.memory.forms:
        await Filling(scene).advance()


class Filling:
    """The form that is open, in this turn."""

    def __init__(self, scene: ReplyBuilder) -> None:
        self._scene = scene
        self._open = scene.memory.forms[-1]
        self._form = scene.book.forms[self._open.name]
        self._slots = [scene.book.slots[name] for name in self._form.fields]
        scene.values = self._open.values

    async def act_on(self, meaning: Meaning) -> None:
        heard, verdict, named = meaning
        scene, confirming = self._scene, self._open.asked is None
        # After "what should I change?", a yes or a no is no answer to the confirmation.
        deciding = confirming and not self._open.changing
        misses, self._open.misses = self._open.misses, 0
        scene.heard = heard
        if verdict == "cancel":
            self._say(self._form.cancelled, "cancelled")
            return await self._close()
        if named:
            self._open.values.pop(named, None)
            return self._ask(named)
        if heard:
            before = dict(self._open.values)
            await self.take(heard)
            deciding = deciding and before == self._open.values and not self._open.doubts
        if deciding and verdict == "yes":
            return await self._finish()
        if deciding and verdict == "no":
            self._open.changing = True
            return scene.say_phrase("change")
        if not (heard or verdict == "wait" or (confirming and verdict)):
            self._open.misses = misses + 1
            if self._open.misses >= _MOST_MISSES:
                scene.say_phrase("abandoned")
                return await self._close()
            scene.say_phrase("unclear")
        await self.advance()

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
                self._say(field.invalid, "invalid")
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

    def _say(self, own: Wording | None, usual: Phrase) -> None:
        if own:
            self._scene.say(own, literal=self._form.literal)
        else:
            self._scene.say_phrase(usual)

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
