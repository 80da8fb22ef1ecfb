"""Deciding which value in an utterance belongs to which slot.

The reader, the understander's tags, listed values and the parsers each point at words. Every slot
that could take those words makes a claim, and the best-founded claim on them wins.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from enum import IntEnum
from typing import TYPE_CHECKING, Any, NamedTuple

from dialogue import Slot
from dialogue.text import normal
from dialogue_plugins.entities.found import Found
from dialogue_plugins.flows.definition.slot_types import CONTACTS, MEASURES, SlotType
from dialogue_plugins.flows.interpretation import parsing
from dialogue_plugins.flows.interpretation.mentions import Mention, combine
from dialogue_plugins.flows.interpretation.utterance import Utterance

if TYPE_CHECKING:
    from dialogue_models.reader.model import Span

SlotValues = dict[str, list[Found]]
"""By slot. A value with no options was meant for the slot, but can't be used."""

_LEAST_UNASKED = 0.8
_LEAST_CHANGE = 0.5
_CLEAR_LEAD = 0.1
_MOST_VALUES = 24
"""Beyond this many, an utterance is no answer but a stream of numbers."""
_MOMENT = {"date", "time"}
_ONE_SHIFT = (["duration", "time"], ["date", "duration", "time"])
"""The kinds that the same words may all give, as "in 5 minutes" does."""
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


_NO_FORM = FormView("", None, {}, lambda name: "")


def slot_values(
    utterance: Utterance, wanted: Sequence[SlotType], form: FormView = _NO_FORM
) -> SlotValues:
    return _Assignment(utterance, wanted, form).values() if wanted else {}


class _Assignment:
    def __init__(self, utterance: Utterance, wanted: Sequence[SlotType], form: FormView) -> None:
        self._utterance, self._wanted, self._form = utterance, wanted, form
        self._context = context = utterance.context
        self._tags = context.turn.understanding.slots
        self._scanned = utterance.scanned if any(s.kind in MEASURES for s in wanted) else []
        self._by_reader = form is not _NO_FORM and utterance.readable
        # A rule's values need the reader only where some of them may have been taken back.
        read = self._by_reader or (
            (self._scanned or self._tags) and (context.has("correction") or context.has("negation"))
        )
        self._spans = utterance.spans(form.question) if read else []
        self._taken = [""] * len(utterance.text)
        """The kind of slot that each character has gone to."""
        self._mentions: dict[SlotType, list[Mention]] = defaultdict(list)

    def values(self) -> SlotValues:
        claims = [claim for slot in self._wanted for claim in self._claims(slot)]
        claims.sort(key=lambda claim: (not claim.found.options, -claim.basis))
        rivals: dict[tuple[int, int, int, bool], dict[SlotType, Claim]] = defaultdict(dict)
        for claim in claims:
            _, start, end, options = claim.found
            rivals[start, end, claim.basis, bool(options)].setdefault(claim.slot, claim)
        for equals in rivals.values():
            free = [claim for claim in equals.values() if self._may_take(claim)]
            kinds = sorted(claim.slot.kind for claim in free)
            if self._form is _NO_FORM and kinds in _ONE_SHIFT:
                for claim in free:
                    self._take(claim.slot, claim.found, self._span_at(claim.found))
            elif free and (winner := self._winner(free)):
                self._take(winner.slot, winner.found, self._span_at(winner.found))
        if self._by_reader:
            self._take_unasked_texts()
        return {
            slot.name: combine(self._utterance, slot, mentions, self._form.held.get(slot.name))
            for slot, mentions in self._mentions.items()
        }

    def _is_free(self, start: int, end: int) -> bool:
        return not any(self._taken[start:end])

    def _may_take(self, claim: Claim) -> bool:
        """A day and a time may share words, as in "at 8 tonight", but not a bare number."""
        slot, found, _ = claim
        owners = set(self._taken[found.start : found.end]) - {""}
        return not owners or (
            {*owners, slot.kind} == _MOMENT
            and slot.kind not in owners
            and self._is_spelt_out(claim)
        )

    def _is_spelt_out(self, claim: Claim) -> bool:
        kinds = (claim.slot.kind, "duration")  # "In an hour" gives both.
        return any(f.kind in kinds and f.overlaps(*claim.found[1:3]) for f in self._scanned)

    def _take(self, slot: SlotType, found: Found, span: "Span | None") -> None:
        self._taken[found.start : found.end] = [slot.kind] * (found.end - found.start)
        if span and span.role in ("more", "fewer") and span.confidence < _LEAST_CHANGE:
            found = found._replace(options=())
        self._mentions[slot].append(
            Mention(found, span.role, span.kind) if span else Mention(found)
        )

    def _span_at(self, found: Found | Slot) -> "Span | None":
        return next((s for s in self._spans if s.start < found.end and found.start < s.end), None)

    def _claims(self, slot: SlotType) -> Iterator[Claim]:
        utterance, asked = self._utterance, slot is self._form.asked
        tags = [tag for tag in self._tags if tag.name == slot.name or tag.name in slot.spec.entity]
        listed = parsing.listed(utterance, slot, expected=asked or bool(tags))
        for found in listed:
            span = self._span_at(found)
            tagged = any(found.overlaps(tag.start, tag.end) for tag in tags)
            refused = self._by_reader and not span and self._context.has("negation")
            # A text slot keeps all of "Oslo airport", though only Oslo is listed.
            within_text = slot.kind == "text" and (tagged or (asked and span and span.answers))
            if not (refused or within_text):
                basis = Basis.ASKED if asked else Basis.TAGGED if tagged else Basis.TYPE
                yield self._claim(slot, found, basis)
        for tag in (tag for tag in tags if self._trusts(tag, slot)):
            for found in parsing.of_tag(utterance, slot, tag, listed):
                yield Claim(slot, found, Basis.TAGGED)
        if asked and slot.kind == "text":
            for found in self._text_answer(slot, self._spans, listed):
                yield Claim(slot, found, Basis.ASKED)
        if slot.kind in MEASURES + CONTACTS:
            for span in self._spans if len(self._spans) <= _MOST_VALUES else ():
                if not any(found.overlaps(span.start, span.end) for found in listed):
                    yield from self._claims_on_span(slot, span)
            yield from self._claims_on_unmarked(slot)

    def _trusts(self, tag: Slot, slot: SlotType) -> bool:
        """In a form the tagger, which never saw the question, gives way to the reader."""
        span, opening = self._span_at(tag), not self._form.question
        kinds = {each.kind for each in self._wanted} - {"number"}
        if slot.kind == "text" and any(
            found.kind in kinds and found.start <= tag.start and tag.end <= found.end
            for found in self._scanned
        ):
            return False
        if not self._by_reader:
            return not slot.is_own_name or self._utterance.names_someone(tag.start, tag.end)
        if span is None:
            correcting = slot.is_name and not self._form.asked and self._context.has("correction")
            return opening or correcting or not (slot.is_name or slot.kind in MEASURES)
        if slot.kind == "text":  # The reader's own span is the whole of "Will Smith".
            answered = span.answers and slot is self._form.asked
            return not answered and (span.kind in ("text", "name") or not slot.is_name)
        return slot.kind not in MEASURES or _fits(slot, span) or (opening and span.kind == "number")

    def _text_answer(self, slot: SlotType, spans: list["Span"], listed: list[Found]) -> list[Found]:
        """What answers a text field's question: a list, a name's parts, or else one clear span."""
        given = [span for span in spans if span.answers and span.role != "retracted"]
        given = [span for span in given if span.kind in ("name", "text")] or given
        edges = [(span.start, span.end) for span in given]
        if len(given) > 1 and slot.spec.many:
            edges = edges if len(given) < len(spans) else [(given[0].start, given[-1].end)]
        elif len(given) > 1 and any(span.kind != "name" for span in given):
            best, second = sorted(given, key=lambda span: -span.confidence)[:2]
            edges = [(best.start, best.end)] * (best.confidence - second.confidence >= _CLEAR_LEAD)
        if len(edges) == 1 and slot is self._form.asked and not slot.is_name:
            start, end = edges[0]  # The count in "2 pillows" is part of the text.
            counts = (s.start for s in spans if s.kind == "number" and 0 <= start - s.end <= 1)
            edges = [(min(counts, default=start), end)]
        return [f for edge in edges for f in parsing.as_text(self._utterance, slot, *edge, listed)]

    def _claims_on_span(self, slot: SlotType, span: "Span") -> Iterator[Claim]:
        fits = _fits(slot, span)
        # Of "five at seven", the time doesn't also answer "how many?".
        alone = sum(each.answers for each in self._spans) == 1
        answers = span.answers and slot is self._form.asked and (fits or alone)
        numbers = [f for f in self._scanned if f.kind == "number" and f.overlaps(*span[:2])]
        # One span may hold the values of two fields: "2 adults and 3 children".
        several = len(numbers) > 1 and sum(each.kind == "number" for each in self._wanted) > 1
        for piece in numbers if several else [Found(span.kind, span.start, span.end, ())]:
            if answers or fits or (numbers and self._named_beside(piece) is slot):
                found = parsing.parse(self._utterance, slot, piece.start, piece.end, span.kind)
                if slot.kind == "number" and span.role in ("more", "fewer"):
                    found = parsing.difference(self._utterance, piece.start, piece.end)
                basis = Basis.GUESSED if slot.kind == "number" else Basis.TYPE
                if fits or answers or found.options:
                    yield self._claim(slot, found, Basis.ASKED if answers else basis)
        for found in self._scanned if {slot.kind, span.kind} == _MOMENT else ():
            # The reader marks "at 8 tonight" or "in an hour" as a time, but they give the day too.
            beside = found.kind == slot.kind and not self._span_at(found)
            near = found.overlaps(span.start - 2 * beside, span.end + 2 * beside)
            if found.kind in (slot.kind, "duration") and near and span.role == "given":
                part = parsing.parse(self._utterance, slot, found.start, found.end)
                if part.options and (found.kind == slot.kind or slot.kind == "date"):
                    yield Claim(slot, part, Basis.TYPE)

    def _claims_on_unmarked(self, slot: SlotType) -> Iterator[Claim]:
        """On what the parsers find by themselves. In answer to a question, that isn't enough."""
        utterance = self._utterance
        if self._by_reader and self._form.question:
            return
        founds = [found for found in self._scanned if found.kind == slot.kind]
        if slot.kind in CONTACTS:
            founds = parsing.whole_contacts(utterance, slot)
        # "I have 3 cats" gives no party size.
        doubted = self._by_reader or (slot.kind == "number" and slot.spec.words)
        basis = Basis.GUESSED if doubted and utterance.readable else Basis.TYPE
        for found in (found for found in founds if not (self._by_reader and self._span_at(found))):
            found = found._replace(options=slot.fitting(found.options))
            yield self._claim(slot, found, Basis.ASKED if slot is self._form.asked else basis)

    def _claim(self, slot: SlotType, found: Found, basis: Basis) -> Claim:
        named = found.options and self._named_beside(found) is slot
        return Claim(slot, found, Basis.NAMED if named else basis)

    def _named_beside(self, found: Found) -> SlotType | None:
        """The slot named by the value, as in 大人2人, "2 adults", "until May 3" and 3日まで."""
        text, slots = self._utterance.text, self._wanted
        before = normal(text[max(found.start - 40, 0) : found.start])
        after = normal(text[found.end : found.end + 40]).lstrip()
        inside = normal(text[found.start : found.end])
        ends = {len(before.rstrip()), len(_LINK.sub("", before))}
        ahead = [s for s in slots if any(word.end() in ends for word in s.named.finditer(before))]
        behind = [s for s in slots if s.named.match(after)]
        within = [s for s in slots if s.kind == "number" and s.named.search(inside)]
        counted = found.kind in ("number", "people")
        sides = (ahead, behind) if (self._context.turn.lang == "ja") == counted else (behind, ahead)
        return next((side[0] for side in (within, *sides) if len(side) == 1), None)

    def _winner(self, equals: list[Claim]) -> Claim | None:
        """Of equally good claims on the same words."""
        first = equals[0]
        if first.basis < Basis.NAMED and (slot := self._corrected(first)):
            return first._replace(
                slot=slot, found=first.found._replace(options=slot.fitting(first.found.options))
            )
        if first.basis < Basis.ASKED and self._form.asked in self._mentions:  # It has its answer.
            equals = [claim for claim in equals if claim.slot is not self._form.asked] or equals
        if len(equals) == 1 and first.basis > Basis.GUESSED:
            return equals[0]
        asked = [claim for claim in equals if claim.slot is self._form.asked]
        if asked and (len(equals) == 1 or sum(_fits(first.slot, s) for s in self._spans) < 2):
            return asked[0]
        if {claim.slot.kind for claim in equals} == {"date", "duration"} and len(equals) == 2:
            return min(equals, key=lambda claim: claim.slot.kind)  # 3日 is likelier a day.
        agreed = [claim for claim in equals if self._reader_agrees(claim)]
        return agreed[0] if len(agreed) == 1 else None

    def _corrected(self, claim: Claim) -> SlotType | None:
        """The earlier field that "no, the 5th" is about, even if it would fit the next one."""
        held, span = self._form.held, self._span_at(claim.found)
        alike = [s for name in reversed([*held]) for s in self._wanted if s.name == name]
        alike = [slot for slot in alike if slot.kind == claim.slot.kind and slot.kind in MEASURES]
        if not (alike and span):
            return None
        for old in [each for each in self._spans if each.role == "retracted"][:2]:
            for slot in alike:
                was = parsing.parse(self._utterance, slot, old.start, old.end, old.kind)
                if held[slot.name] in was.options:
                    return slot
        if not self._form.asked or span.role in ("more", "fewer"):
            is_party = span.kind == "people" or claim.slot.kind != "number"
            return alike[0] if alike == [claim.slot] and is_party else None
        context = self._context
        says_no = context.flows.words["no"].match(context.words) and len(self._spans) == 1
        return alike[0] if says_no or (context.has("correction") and not span.answers) else None

    def _reader_agrees(self, claim: Claim) -> bool:
        """Whether it takes the words as an answer to the slot's question, or with none, a value."""
        question = self._form.question_for(claim.slot.name)
        return any(
            claim.found.overlaps(span.start, span.end) and (span.answers or not question)
            for span in self._utterance.spans(question)
        )

    def _take_unasked_texts(self) -> None:
        """Names, places and the like that answer a question which the form hasn't just asked."""
        if self._utterance.read(self._form.question).acts["inform"] < 0.3:
            return
        offers = {
            slot: self._answers_to(slot)
            for slot in self._wanted
            if slot.kind == "text" and slot is not self._form.asked and slot not in self._mentions
        }
        for slot, spans in offers.items():
            # Where two fields' questions find the same words, only a clear lead decides.
            others = [span for other in offers if other is not slot for span in offers[other]]
            own = [
                span
                for span in spans
                if all(
                    span.confidence - other.confidence >= _CLEAR_LEAD
                    for other in others
                    if other.start < span.end and span.start < other.end
                )
            ]
            for found in self._text_answer(slot, own, []):
                self._take(slot, found, own[0])

    def _answers_to(self, slot: SlotType) -> list["Span"]:
        form, context, utterance = self._form, self._context, self._utterance
        free = [span for span in self._spans if self._is_free(span.start, span.end)]
        names = [span for span in free if span.kind == "name" and slot.is_name]
        if names and slot.is_own_name:
            return [span._replace(answers=True) for span in names]
        words_left = sum(self._is_free(token.start, token.end) for token in context.turn.tokens)
        correcting = (form.question and not form.asked) or context.has("correction")
        if correcting and not self._mentions:
            likely = words_left > 0
        else:
            likely = words_left > 2 and slot.name not in form.held
        pointed = names or (words_left > 1 and slot.named.search(context.words))
        question = form.question_for(slot.name)
        if not question or not (pointed or (likely and not slot.is_own_name)):
            return []
        return [
            span
            for span in utterance.spans(question)
            if span.answers and span.role == "given" and span.kind in ("name", "text")
            if span.confidence >= _LEAST_UNASKED and self._is_free(span.start, span.end)
        ]


def _fits(slot: SlotType, span: "Span") -> bool:
    return slot.kind in _FITS.get(span.kind, (span.kind,))
