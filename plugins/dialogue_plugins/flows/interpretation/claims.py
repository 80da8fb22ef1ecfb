"""The words that each slot could take, and on what grounds.

The reader, the understander's tags, listed values and the parsers each point at words. Every slot
that could take those words makes a claim on them.
"""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from enum import IntEnum
from typing import TYPE_CHECKING, Any, NamedTuple

from dialogue import Slot
from dialogue.text import normal
from dialogue_plugins.entities.found import Found
from dialogue_plugins.flows.definition.slot_types import CONTACTS, MEASURES, SlotType
from dialogue_plugins.flows.interpretation import parsing
from dialogue_plugins.flows.interpretation.text_fields import text_answer
from dialogue_plugins.flows.interpretation.utterance import Utterance

if TYPE_CHECKING:
    from dialogue_models.reader.model import Span

MOMENT = {"date", "time"}
_MOST_VALUES = 24
"""Beyond this many, an utterance is no answer but a stream of numbers."""
_FITS = {"people": ("number",), "digits": ("phone", "code")}
_LINK = re.compile(r"(?: (?:is|to|of|on|at|should be)|[はがをの:、])? ?$")


class Basis(IntEnum):
    GUESSED = 0
    """It holds only if the reader, given the slot's own question, agrees."""
    TYPE = 1
    TAGGED = 2
    ASKED = 3
    NAMED = 4


class Claim(NamedTuple):
    slot: SlotType
    found: Found
    basis: Basis


class FormView(NamedTuple):
    """The form that the utterance opens or is said to."""

    question: str
    """What the bot asked, or "" if the utterance opens the form."""
    asked: SlotType | None
    held: Mapping[str, Any]
    question_for: Callable[[str], str]


NO_FORM = FormView("", None, {}, lambda name: "")


class Claims:
    def __init__(self, utterance: Utterance, wanted: Sequence[SlotType], form: FormView) -> None:
        self.utterance, self.wanted, self.form = utterance, wanted, form
        self.context = context = utterance.context
        self.tags = context.turn.understanding.slots
        self.scanned = utterance.scanned if any(s.kind in MEASURES for s in wanted) else []
        self.by_reader = form is not NO_FORM and utterance.readable
        # A rule's values need the reader only where some of them may have been taken back.
        read = self.by_reader or (
            (self.scanned or self.tags) and (context.has("correction") or context.has("negation"))
        )
        self.spans = utterance.spans(form.question) if read else []

    def span_at(self, found: Found | Slot) -> "Span | None":
        return next((s for s in self.spans if s.start < found.end and found.start < s.end), None)

    def of(self, slot: SlotType) -> Iterator[Claim]:
        utterance, asked = self.utterance, slot is self.form.asked
        tags = [tag for tag in self.tags if tag.name == slot.name or tag.name in slot.spec.entity]
        listed = parsing.listed(utterance, slot, expected=asked or bool(tags))
        for found in listed:
            span = self.span_at(found)
            tagged = any(found.overlaps(tag.start, tag.end) for tag in tags)
            refused = self.by_reader and not span and self.context.has("negation")
            # A text slot keeps all of "Oslo airport", though only Oslo is listed.
            within_text = slot.kind == "text" and (tagged or (asked and span and span.answers))
            if not (refused or within_text):
                basis = Basis.ASKED if asked else Basis.TAGGED if tagged else Basis.TYPE
                yield self._claim(slot, found, basis)
        for tag in (tag for tag in tags if self._trusts(tag, slot)):
            for found in parsing.of_tag(utterance, slot, tag, listed):
                yield Claim(slot, found, Basis.TAGGED)
        if asked and slot.kind == "text":
            for found in text_answer(utterance, slot, self.spans, listed, asked=True):
                yield Claim(slot, found, Basis.ASKED)
        if slot.kind in MEASURES + CONTACTS:
            for span in self.spans if len(self.spans) <= _MOST_VALUES else ():
                if not any(found.overlaps(span.start, span.end) for found in listed):
                    yield from self._claims_on_span(slot, span)
            yield from self._claims_on_unmarked(slot)

    def _trusts(self, tag: Slot, slot: SlotType) -> bool:
        """In a form the tagger, which never saw the question, gives way to the reader."""
        span, opening = self.span_at(tag), not self.form.question
        kinds = {each.kind for each in self.wanted} - {"number"}
        if slot.kind == "text" and any(
            found.kind in kinds and found.start <= tag.start and tag.end <= found.end
            for found in self.scanned
        ):
            return False
        if not self.by_reader:
            return not slot.is_own_name or self.utterance.names_someone(tag.start, tag.end)
        if span is None:
            correcting = slot.is_name and not self.form.asked and self.context.has("correction")
            return opening or correcting or not (slot.is_name or slot.kind in MEASURES)
        if slot.kind == "text":  # The reader's own span is the whole of "Will Smith".
            answered = span.answers and slot is self.form.asked
            return not answered and (span.kind in ("text", "name") or not slot.is_name)
        return slot.kind not in MEASURES or suits(slot, span) or (opening and span.kind == "number")

    def _claims_on_span(self, slot: SlotType, span: "Span") -> Iterator[Claim]:
        fits = suits(slot, span)
        # Of "five at seven", the time doesn't also answer "how many?".
        alone = sum(each.answers for each in self.spans) == 1
        answers = span.answers and slot is self.form.asked and (fits or alone)
        # "Make it 10" reads as a party, but not in a form that counts nothing.
        if slot is self.form.asked and len(self.spans) == 1 and self.context.has("replacement"):
            answers = answers or not any(suits(each, span) for each in self.wanted)
        numbers = [f for f in self.scanned if f.kind == "number" and f.overlaps(*span[:2])]
        # One span may hold the values of two fields: "2 adults and 3 children".
        several = len(numbers) > 1 and sum(each.kind == "number" for each in self.wanted) > 1
        for piece in numbers if several else [Found(span.kind, span.start, span.end, ())]:
            if answers or fits or (numbers and self._named_beside(piece) is slot):
                found = parsing.parse(self.utterance, slot, piece.start, piece.end, span.kind)
                if slot.kind == "number" and span.role in ("more", "fewer"):
                    found = parsing.difference(self.utterance, piece.start, piece.end)
                basis = Basis.GUESSED if slot.kind == "number" else Basis.TYPE
                if fits or answers or found.options:
                    yield self._claim(slot, found, Basis.ASKED if answers else basis)
        for found in self.scanned if {slot.kind, span.kind} == MOMENT else ():
            # The reader marks "at 8 tonight" or "in an hour" as a time, but they give the day too.
            beside = found.kind == slot.kind and not self.span_at(found)
            near = found.overlaps(span.start - 2 * beside, span.end + 2 * beside)
            if found.kind in (slot.kind, "duration") and near and span.role == "given":
                part = parsing.parse(self.utterance, slot, found.start, found.end)
                if part.options and (found.kind == slot.kind or slot.kind == "date"):
                    yield Claim(slot, part, Basis.TYPE)

    def _claims_on_unmarked(self, slot: SlotType) -> Iterator[Claim]:
        """On what the parsers find by themselves. In answer to a question, that isn't enough."""
        utterance = self.utterance
        if self.by_reader and self.form.question:
            return
        founds = [found for found in self.scanned if found.kind == slot.kind]
        if slot.kind in CONTACTS:
            founds = parsing.whole_contacts(utterance, slot)
        # "I have 3 cats" gives no party size.
        doubted = self.by_reader or (slot.kind == "number" and slot.spec.words)
        basis = Basis.GUESSED if doubted and utterance.readable else Basis.TYPE
        for found in (found for found in founds if not (self.by_reader and self.span_at(found))):
            found = found._replace(options=slot.fitting(found.options))
            yield self._claim(slot, found, Basis.ASKED if slot is self.form.asked else basis)

    def _claim(self, slot: SlotType, found: Found, basis: Basis) -> Claim:
        named = found.options and self._named_beside(found) is slot
        return Claim(slot, found, Basis.NAMED if named else basis)

    def _named_beside(self, found: Found) -> SlotType | None:
        """The slot named by the value, as in 大人2人, "2 adults", "until May 3" and 3日まで."""
        text, slots = self.utterance.text, self.wanted
        before = normal(text[max(found.start - 40, 0) : found.start])
        after = normal(text[found.end : found.end + 40]).lstrip()
        inside = normal(text[found.start : found.end])
        ends = {len(before.rstrip()), len(_LINK.sub("", before))}
        ahead = [s for s in slots if any(word.end() in ends for word in s.named.finditer(before))]
        behind = [s for s in slots if s.named.match(after)]
        within = [s for s in slots if s.kind == "number" and s.named.search(inside)]
        counted = found.kind in ("number", "people")
        sides = (ahead, behind) if (self.context.turn.lang == "ja") == counted else (behind, ahead)
        return next((side[0] for side in (within, *sides) if len(side) == 1), None)


def suits(slot: SlotType, span: "Span") -> bool:
    return slot.kind in _FITS.get(span.kind, (span.kind,))
