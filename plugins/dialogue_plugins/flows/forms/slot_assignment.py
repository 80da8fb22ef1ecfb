"""Deciding which value in an utterance belongs to which slot."""

import re
from bisect import bisect_left
from collections.abc import Collection, Iterable, Mapping, Sequence
from datetime import datetime
from functools import cached_property

from pydantic import JsonValue

from dialogue import Slot, Turn, fold
from dialogue.text import Folded
from dialogue_plugins.entities.dates import days_of_month
from dialogue_plugins.entities.durations import SECONDS
from dialogue_plugins.entities.found import Found
from dialogue_plugins.entities.lookup import find_patterns
from dialogue_plugins.entities.numerals import COUNTERS, THINGS, plain
from dialogue_plugins.entities.scan import scan
from dialogue_plugins.entities.times import clock_times, period_in
from dialogue_plugins.flows.definition.slot_types import SlotType, normal
from dialogue_plugins.flows.forms import keywords

Heard = dict[str, list[Found]]
"""The values in an utterance, by slot."""

_SCANNED = ("number", "duration", "date", "time")
_LINK = re.compile(r"(?: (?:is|to|of|on|at|should be)|[はがをの:、])? ?$")


class Hearing:
    """One utterance, read for slot values. Each step is taken only if a slot needs it."""

    def __init__(self, turn: Turn, now: datetime, by_entity: Mapping[str, list[SlotType]]) -> None:
        self.turn = turn
        self._now = now
        self._by_entity = by_entity

    @cached_property
    def _unpunctuated(self) -> Folded:
        return fold(self.turn.text)

    @property
    def words(self) -> str:
        return self._unpunctuated.text

    @cached_property
    def folded(self) -> Folded:
        if self.turn.text.replace(" ", "").isalnum():  # As from most recognisers.
            return self._unpunctuated
        return fold(self.turn.text, punctuation=True)

    @cached_property
    def _scanned(self) -> list[Found]:
        return scan(self.folded, self._now)

    def read(self, wanted: Sequence[SlotType], focus: SlotType | None = None) -> Heard:
        """Each slot's values: those the understander tagged, then any it missed of `wanted`.

        `focus` is the slot that the user is taken to be talking about. Only a slot with `many`
        gets several values; where any other could have several, it gets none.
        """
        if focus and (answer := self._bare_answer(focus, wanted)):
            return {focus.name: answer}
        taken = self._tagged(wanted, focus)
        for slot in wanted:  # "Change the time to 8" isn't about eight people.
            numbers = self._from_numbers(slot) if slot.named.search(self.words) else []
            named = [found for found in numbers if self._pointed_at(found, wanted) is slot]
            if named and (chosen := self._choose(slot, named)):
                taken = {
                    name: each for name, each in taken.items() if each[0][1:3] != chosen[0][1:3]
                }
                taken.setdefault(slot.name, chosen)
        for slot in sorted(wanted, key=lambda slot: (slot is not focus, slot.kind == "duration")):
            if slot.name not in taken:
                used = [found for founds in taken.values() for found in founds]
                candidates = [
                    found
                    for found in self._candidates(slot, expected=slot is focus)
                    if not any(found.overlaps(other.start, other.end) for other in used)
                    and self._owner(found, slot, wanted, focus) is slot
                ]
                if chosen := self._choose(slot, candidates):
                    taken[slot.name] = chosen
        return taken

    def says_only(self, founds: Iterable[Found], slots: Iterable[SlotType] = ()) -> bool:
        """Whether the utterance is these values, the slots' names and small words."""
        rest, starts = list(self.words), self._unpunctuated.starts
        for found in [*founds, *self._rejected]:
            first, last = bisect_left(starts, found.start), bisect_left(starts, found.end)
            rest[first:last] = " " * (last - first)
        text = "".join(rest)
        for slot in () if keywords.only_small_words(text) else slots:
            text = slot.named.sub(" ", text)
        return keywords.only_small_words(text)

    def whole_answer(self, slot: SlotType) -> tuple[Found | None, bool]:
        """The utterance as free text, and whether it was plainly offered as this slot's value."""
        text = self.folded.text
        start, end, plainly = keywords.free_text(text)
        plainly = plainly and "name" in slot.words
        if (named := slot.named.search(text)) and not plainly:
            link = re.match(r" (?:is|to|should be) |[はを]、?", text[named.end() :])
            if link and keywords.only_small_words(fold(text[: named.start()]).text):
                start, plainly = named.end() + link.end(), True
        if start >= end:
            return None, False
        return self._as_text(slot, *self.folded.span(start, end)), plainly

    def items(self, slot: SlotType, found: Found, joiners: Collection[str] = ()) -> list[Found]:
        """For a slot with `many`, the text's pieces between commas and these words."""
        if not slot.spec.many or found.kind != "text":
            return [found]
        spans: list[list[int]] = [[]]
        for token in self.turn.tokens:
            if found.start <= token.start and token.end <= found.end:
                gap = self.turn.text[spans[-1][-1] : token.start] if spans[-1] else ""
                if token.text in joiners or re.search("[,、，]", gap):
                    spans.append([])
                if token.text not in joiners:
                    spans[-1] += [token.start, token.end]
        pieces = [self._as_text(slot, span[0], span[-1]) for span in spans if span]
        return pieces if len(pieces) > 1 else [found]

    def report(self, taken: Heard) -> list[Slot]:
        """The values as a reply's slots, along with the tags that became no value."""
        text = self.turn.text
        slots = [
            Slot(name=name, start=start, end=end, text=text[start:end], value=options[0])
            for name, founds in taken.items()
            for _, start, end, options in founds
            if start < end
        ]
        slots += [
            tag if tag.value is not None else tag.model_copy(update={"value": tag.text})
            for tag in self.turn.understanding.slots
            if not any(slot.start < tag.end and tag.start < slot.end for slot in slots)
        ]
        return sorted(slots, key=lambda slot: slot.start)

    @cached_property
    def _rejected(self) -> list[Found]:
        return [found for found in self._scanned if self._is_rejected(found)]

    def _bare_answer(self, slot: SlotType, wanted: Sequence[SlotType]) -> list[Found]:
        """A value on its own answers the question, whichever slot the understander gave it."""
        candidates = self._candidates(slot, expected=True) or self._from_numbers(slot)
        if any(self._pointed_at(found, wanted) not in (None, slot) for found in candidates):
            return []
        return self._choose(slot, candidates) if candidates and self.says_only(candidates) else []

    def _tagged(self, wanted: Sequence[SlotType], focus: SlotType | None) -> Heard:
        candidates: dict[SlotType, list[Found]] = {}
        for tag in self.turn.understanding.slots:
            slots = self._by_entity.get(tag.name, [])
            if in_play := [slot for slot in slots if slot in wanted]:
                slots = [focus] if focus in in_play and focus else in_play * (len(in_play) == 1)
            for slot in slots:
                candidates.setdefault(slot, []).extend(self._resolve(slot, tag, wanted))
        chosen = {slot.name: self._choose(slot, founds) for slot, founds in candidates.items()}
        return {name: founds for name, founds in chosen.items() if founds}

    def _resolve(self, slot: SlotType, tag: Slot, wanted: Sequence[SlotType]) -> list[Found]:
        """A tag is only a pointer: 7時半 is read with the 夜 that the tagger left out."""
        if tag.value is not None and tag.value != tag.text:  # Its understander has resolved it.
            return [Found(slot.kind, tag.start, tag.end, (tag.value,))]
        if slot.kind == "boolean":
            verdict = keywords.verdict(fold(tag.text).text, proposal=False)
            options = (verdict == "yes",) if verdict in ("yes", "no") else ()
            return [Found(slot.kind, tag.start, tag.end, options)]
        if slot.kind == "text":
            kinds = {other.kind for other in wanted}.intersection(_SCANNED) - {"number"}
            mistagged = kinds and any(
                found.kind in kinds and found.start <= tag.start and tag.end <= found.end
                for found in self._scanned
            )
            return [] if mistagged else self.items(slot, self._as_text(slot, tag.start, tag.end))
        candidates = self._candidates(slot, expected=True)
        inside = [found for found in candidates if found.overlaps(tag.start, tag.end)]
        inside = inside or [f for f in self._from_numbers(slot) if f.overlaps(tag.start, tag.end)]
        return inside + [found for found in candidates if not found.options and slot.kind == "date"]

    def _as_text(self, slot: SlotType, start: int, end: int) -> Found:
        for found in self._candidates(slot, expected=True):
            if found.overlaps(start, end):
                rest = self.turn.text[start : found.start] + self.turn.text[found.end : end]
                if not fold(rest).text or (slot.spec.pattern and found.kind == "pattern"):
                    return found
        return Found("text", start, end, (self.turn.text[start:end],))

    def _candidates(self, slot: SlotType, *, expected: bool) -> list[Found]:
        """Sounding like a listed value is enough only where a value is expected."""
        founds = []
        if slot.kind in _SCANNED:
            founds += [found for found in self._scanned if found.kind == slot.kind]
        if slot.spec.pattern:
            founds += find_patterns(slot.spec.pattern, self.folded, self.turn.text)
        if slot.lookup:
            listed = list(slot.lookup.find(self.turn.tokens))
            for found in slot.lookup.find(self.turn.tokens, by_reading=True) if expected else ():
                if not any(found.overlaps(other.start, other.end) for other in listed):
                    listed.append(found)
            founds = [f for f in founds if not any(f.overlaps(o.start, o.end) for o in listed)]
            founds += listed
        return founds

    def _from_numbers(self, slot: SlotType) -> list[Found]:
        """Numbers that count nothing, read as the hour, day or duration that the slot wants."""
        founds = []
        for found in self._scanned if slot.kind in ("time", "date", "duration") else ():
            number = found.options[0] if found.kind == "number" else None
            if not isinstance(number, int | float) or number < 0 or self._counts_things(found):
                continue
            options: Iterable[JsonValue] = ()
            if slot.kind == "duration":
                options = [plain(number * SECONDS[slot.spec.unit[0]])]
            elif isinstance(number, int) and slot.kind == "date" and number <= 31:
                options = [day.isoformat() for day in days_of_month(number, self._now.date())]
            elif isinstance(number, int) and slot.kind == "time":
                hour, minutes = divmod(number, 100) if number >= 100 else (number, 0)
                options = clock_times(str(hour), minutes, period_in(self.folded.text))
            founds.append(Found(slot.kind, found.start, found.end, tuple(options)))
        return founds

    def _counts_things(self, found: Found) -> bool:
        counter = self.turn.text[found.end - 1] in COUNTERS + "つり"
        return counter or not re.match(THINGS, self._around(found)[1])

    def _owner(
        self, found: Found, slot: SlotType, wanted: Sequence[SlotType], focus: SlotType | None
    ) -> SlotType | None:
        """Which slot an untagged value of `slot`'s kind is for, if that can be told."""
        alike = [
            other
            for other in wanted
            if other.kind == slot.kind
            and (
                other is slot
                or found.kind in _SCANNED
                or found in self._candidates(other, expected=other is focus)
            )
        ]
        if len(alike) == 1 and not (slot.kind == "number" and slot.spec.words):
            return slot
        if pointed := self._pointed_at(found, alike):
            return pointed
        if focus in alike:
            return focus
        if slot.kind == "number" and slot.spec.words and found.kind == "number":
            after = self._around(found)[1].lstrip()
            counts_another_thing = self.turn.text[found.end - 1] in COUNTERS or (
                re.match("[a-z]", after)
                and not keywords.starts_with_small_word(after)
                and not any(other.start == found.end + 1 for other in self._scanned)
            )
            if counts_another_thing:
                return None
        return slot if len(alike) == 1 else None

    def _pointed_at(self, found: Found, slots: Sequence[SlotType]) -> SlotType | None:
        """The slot named beside the value, as in 大人2人, "2 adults", "until May 3" and 3日まで."""
        before, after = self._around(found)
        ends = {len(before.rstrip()), len(_LINK.sub("", before))}
        last = self.turn.text[found.end - 1]
        following = last if last in COUNTERS and found.kind == "number" else after.lstrip()
        ahead = [s for s in slots if any(word.end() in ends for word in s.named.finditer(before))]
        behind = [s for s in slots if s.named.match(following)]
        ahead_first = (self.turn.lang == "ja") == (found.kind == "number")
        sides = (ahead, behind) if ahead_first else (behind, ahead)
        return next((side[0] for side in sides if len(side) == 1), None)

    def _choose(self, slot: SlotType, candidates: Collection[Found]) -> list[Found]:
        distinct: dict[str, Found] = {}
        for found in candidates:
            if not self._is_rejected(found):
                found = found._replace(options=slot.fitting(found.options))
                distinct.setdefault(repr(found.options), found)
        usable = [found for found in distinct.values() if found.options]
        if slot.spec.many:
            return usable
        return usable[:1] if len(distinct) == 1 or slot.kind == "text" else []

    @cached_property
    def _may_reject(self) -> bool:
        return keywords.may_reject(self.folded.text)

    def _is_rejected(self, found: Found) -> bool:
        return self._may_reject and keywords.is_rejected(*self._around(found))

    def _around(self, found: Found) -> tuple[str, str]:
        text = self.turn.text
        before, after = (
            text[max(found.start - 40, 0) : found.start],
            text[found.end : found.end + 40],
        )
        return normal(before), normal(after)
