"""Deciding which value in an utterance belongs to which slot.

The reader, the understander's tags, listed values and the parsers each point at words. Every slot
that could take those words makes a claim, and the best-founded claim on them wins.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from enum import IntEnum
from itertools import pairwise
from typing import TYPE_CHECKING, Any, NamedTuple

from dialogue import Slot, fold
from dialogue.text import normal
from dialogue_plugins.entities.found import Found
from dialogue_plugins.flows.definition.slot_types import CONTACTS, MEASURES, SlotType
from dialogue_plugins.flows.interpretation import parsing
from dialogue_plugins.flows.interpretation.utterance import Utterance

if TYPE_CHECKING:
    from dialogue_models.reader.model import Span

SlotValues = dict[str, list[Found]]
"""By slot. A value with no options was meant for the slot, but can't be used."""

_LEAST_SPAN = 0.4
_LEAST_UNASKED = 0.8
_CLEAR_LEAD = 0.1
_MOST_REREADS = 4
_FITS = {"people": ("number",), "digits": ("phone", "code"), "name": (), "text": ()}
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
    question_for: Callable[[str], str | None]


def slot_values(
    utterance: Utterance, wanted: Sequence[SlotType], form: FormView | None = None
) -> SlotValues:
    return _Assignment(utterance, wanted, form).values() if wanted else {}


class _Assignment:
    def __init__(
        self, utterance: Utterance, wanted: Sequence[SlotType], form: FormView | None
    ) -> None:
        self._utterance, self._wanted, self._form = utterance, wanted, form
        self._context = context = utterance.context
        self._asked = form.asked if form else None
        self._held = form.held if form else {}
        self._tags = context.turn.understanding.slots
        measured = any(slot.kind in MEASURES for slot in wanted)
        self._scanned = utterance.scanned if measured else []
        self._by_reader = bool(form) and utterance.readable
        # A rule's values need the reader only where some of them may have been taken back.
        doubtful = (self._scanned or self._tags) and (
            context.has("correction") or context.has("negation")
        )
        self._spans: list[Span] = []
        if self._by_reader or (doubtful and utterance.readable):
            self._spans = self._read(form.question if form else "", _LEAST_SPAN)
        self._rereads: set[str] = set()

    def values(self) -> SlotValues:
        claims = [claim for slot in self._wanted for claim in self._claims(slot)]
        taken: dict[SlotType, dict[tuple[int, int], Found]] = defaultdict(dict)
        owners: list[SlotType | None] = [None] * len(self._utterance.text)
        claims.sort(key=lambda claim: (-claim.basis, not claim.found.options))
        on_span: dict[tuple[int, int, int], list[Claim]] = defaultdict(list)
        for claim in claims:
            on_span[claim.basis, claim.found.start, claim.found.end].append(claim)
        for (_, start, end), rivals in on_span.items():
            if not any(owners[start:end]) and (winner := self._winner(rivals)):
                owners[start:end] = [winner.slot] * (end - start)
                taken[winner.slot][start, end] = winner.found
        values = {
            slot.name: self._combined(slot, [founds[span] for span in sorted(founds)])
            for slot, founds in taken.items()
        }
        return values | self._unasked_texts(values, owners)

    def _read(self, question: str, least: float) -> list["Span"]:
        return [span for span in self._utterance.read(question).spans if span.confidence >= least]

    def _span_at(self, found: Found | Slot) -> "Span | None":
        return next((s for s in self._spans if s.start < found.end and found.start < s.end), None)

    def _role(self, found: Found) -> str:
        span = self._span_at(found)
        return span.role if span else "given"

    def _claims(self, slot: SlotType) -> Iterator[Claim]:
        utterance, asked = self._utterance, slot is self._asked
        tags = [tag for tag in self._tags if tag.name == slot.name or tag.name in slot.spec.entity]
        listed = parsing.listed(utterance, slot, expected=asked or bool(tags))
        for found in listed:
            tagged = any(found.overlaps(tag.start, tag.end) for tag in tags)
            span = self._span_at(found)
            refused = self._by_reader and not span and self._context.has("negation")
            # A text slot keeps all of "Oslo airport", though only Oslo is listed.
            within_text = slot.kind == "text" and (tagged or (asked and span and span.answers))
            if not (refused or within_text):
                basis = Basis.ASKED if asked else Basis.TAGGED if tagged else Basis.TYPE
                yield self._claim(slot, found, basis)
        for tag in tags:
            if self._trusts(tag, slot):
                basis = Basis.ASKED if asked and slot.kind == "text" else Basis.TAGGED
                yield from (
                    Claim(slot, f, basis) for f in parsing.of_tag(utterance, slot, tag, listed)
                )
        if asked and slot.kind == "text":
            founds = self._text_answer(slot, self._spans, listed)
            yield from (Claim(slot, found, Basis.ASKED) for found in founds)
        for span in self._spans if slot.kind in MEASURES + CONTACTS else ():
            yield from self._claims_on_span(slot, span, listed)
        for found in (
            self._scanned if not (self._by_reader and self._form and self._form.question) else ()
        ):
            if found.kind == slot.kind and not (self._by_reader and self._span_at(found)):
                # "I have 3 cats" gives no party size.
                doubted = self._by_reader or (slot.kind == "number" and slot.spec.words)
                basis = Basis.GUESSED if doubted and utterance.readable else Basis.TYPE
                found = found._replace(options=slot.fitting(found.options))
                yield self._claim(slot, found, Basis.ASKED if asked else basis)

    def _trusts(self, tag: Slot, slot: SlotType) -> bool:
        """In a form the tagger, which never saw the question, gives way to the reader."""
        span = self._span_at(tag)
        if not self._by_reader:
            return True
        opening = not (self._form and self._form.question)
        if span is None:
            return opening or (slot.kind in ("text", "choice") and not slot.is_name)
        if slot.kind == "text":  # An answering span is the whole of "Will Smith".
            return span.kind in ("text", "name") and not span.answers
        return (span.kind == "text" and not span.answers) or (
            span.kind == "name" and not span.answers
        )
        return (
            slot.kind not in MEASURES
            or slot.kind in _FITS.get(span.kind, (span.kind,))
            or (opening and span.kind == "number")
        )

    def _text_answer(self, slot: SlotType, spans: list["Span"], listed: list[Found]) -> list[Found]:
        """What answers a text field's question: a list, a name's parts, or else one clear span."""
        given = [span for span in spans if span.answers and span.role != "retracted"]
        edges = [(span.start, span.end) for span in given]
        if len(given) > 1 and slot.spec.many:
            edges = edges if len(given) < len(spans) else [(given[0].start, given[-1].end)]
        elif len(given) > 1 and any(span.kind != "name" for span in given):
            best, second = sorted(given, key=lambda span: -span.confidence)[:2]
            edges = [(best.start, best.end)] * (best.confidence - second.confidence >= _CLEAR_LEAD)
        return [f for edge in edges for f in parsing.as_text(self._utterance, slot, *edge, listed)]

    def _claims_on_span(self, slot: SlotType, span: "Span", listed: list[Found]) -> Iterator[Claim]:
        answers = span.answers and slot is self._asked
        fits = slot.kind in _FITS.get(span.kind, (span.kind,))
        if any(found.overlaps(span.start, span.end) for found in listed):
            return
        if answers and not fits and sum(each.answers for each in self._spans) > 1:
            answers = False  # "Five at seven" answers with its first value.
        numbers = [f for f in self._scanned if f.kind == "number" and f.overlaps(*span[:2])]
        # One span may hold the values of two fields: "2 adults and 3 children".
        several = len(numbers) > 1 and sum(each.kind == "number" for each in self._wanted) > 1
        for piece in numbers if several else [Found(span.kind, span.start, span.end, ())]:
            if not (answers or fits or (numbers and self._named_beside(piece) is slot)):
                continue
            found = parsing.parse(self._utterance, slot, piece.start, piece.end, span.kind)
            if fits or answers or found.options:
                basis = Basis.GUESSED if slot.kind == "number" else Basis.TYPE
                yield self._claim(slot, found, Basis.ASKED if answers else basis)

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

    def _winner(self, rivals: list[Claim]) -> Claim | None:
        """Of equally good claims on the same words."""
        rivals = list({claim.slot: claim for claim in reversed(rivals)}.values())[::-1]
        rivals = [claim for claim in rivals if claim.found.options] or rivals
        first = rivals[0]
        if first.basis < Basis.NAMED and (corrected := self._corrected(first)):
            return corrected
        if first.basis == Basis.GUESSED or len(rivals) > 1:
            if asked := [claim for claim in rivals if claim.slot is self._asked]:
                return asked[0]
            if first.basis != Basis.GUESSED and len({claim.slot.kind for claim in rivals}) > 1:
                return min(rivals, key=lambda claim: claim.slot.kind == "duration")
            rivals = [claim for claim in rivals if self._reader_agrees(claim)]
        return rivals[0] if len(rivals) == 1 else None

    def _corrected(self, claim: Claim) -> Claim | None:
        """ "No, the 5th" is about an earlier answer, even if it would fit the next question."""
        alike = [s for name in reversed([*self._held]) for s in self._wanted if s.name == name]
        alike = [slot for slot in alike if slot.kind == claim.slot.kind and slot.kind in MEASURES]
        for span in self._spans if alike else ():
            for slot in alike if span.role == "retracted" else ():
                old = parsing.parse(self._utterance, slot, span.start, span.end, span.kind)
                if self._held[slot.name] in old.options:
                    return claim._replace(slot=slot)
        if not alike or not self._asked:
            return claim._replace(slot=alike[0]) if alike == [claim.slot] else None
        own = self._span_at(claim.found)
        relative = own and own.role in ("more", "fewer") and alike == [claim.slot]
        is_correction = self._context.has("correction") and own and not own.answers
        return claim._replace(slot=alike[0]) if relative or is_correction else None

    def _reader_agrees(self, claim: Claim) -> bool:
        """Whether it takes the words as an answer to the slot's question, or with none, a value."""
        question = self._form and self._form.question_for(claim.slot.name)
        if not self._utterance.readable or (question and not self._may_reread(question)):
            return False
        spans = self._read(question or "", _LEAST_SPAN)
        return any(
            claim.found.overlaps(s.start, s.end) and (s.answers or not question) for s in spans
        )

    def _may_reread(self, question: str) -> bool:
        if len(self._rereads) < _MOST_REREADS:
            self._rereads.add(question)
        return question in self._rereads

    def _unasked_texts(self, values: SlotValues, owners: list[SlotType | None]) -> SlotValues:
        """Names, places and the like that answer a question the form hasn't asked just now."""
        form, utterance = self._form, self._utterance
        if not (form and self._by_reader) or utterance.read(form.question).acts["inform"] < 0.3:
            return {}
        free = [span for span in self._spans if not any(owners[span.start : span.end])]
        words_left = sum(not owners[token.start] for token in self._context.turn.tokens)
        correcting = (form.question and not form.asked) or self._context.has("correction")
        offers: dict[str, list[Span]] = {}
        for slot in self._wanted:
            if slot.kind != "text" or slot is form.asked or slot.name in values:
                continue
            question = form.question_for(slot.name)
            names = [span for span in free if span.kind == "name" and slot.is_name]
            if names and "name" in (slot.name, *slot.spec.words):  # The user's, and no shop's.
                offers[slot.name] = [span._replace(answers=True) for span in names]
                continue
            named = names or (words_left > 1 and slot.named.search(self._context.words))
            open_to_it = correcting or slot.name not in form.held
            enough = words_left > (0 if correcting and not values else 2)
            likely = named or (open_to_it and enough and slot.name != "name")
            if question and likely and self._may_reread(question):
                offers[slot.name] = [
                    span
                    for span in self._read(question, _LEAST_UNASKED)
                    if span.answers
                    and span.role == "given"
                    and span.kind in ("name", "text")
                    and not any(owners[span.start : span.end])
                ]
        texts: SlotValues = {}
        for name, spans in offers.items():
            others = [s for other in offers.keys() - {name} for s in offers[other]]
            slot = self._context.flows.slots[name]
            # Where two fields' questions find the same words, only a clear lead decides.
            own = [
                span
                for span in spans
                if all(
                    span.confidence - other.confidence >= _CLEAR_LEAD
                    for other in others
                    if other.start < span.end and span.start < other.end
                )
            ]
            texts[name] = self._text_answer(slot, own, [])
        return {
            name: self._combined(self._context.flows.slots[name], founds)
            for name, founds in texts.items()
            if founds
        }

    def _combined(self, slot: SlotType, founds: list[Found]) -> list[Found]:
        """What the slot's mentions come to. Only a slot with `many` gets several values."""
        held, whole = self._held.get(slot.name), founds[0]._replace(end=founds[-1].end, options=())
        by_role = defaultdict(list)
        for found in founds:
            by_role[self._role(found)].append(found)
        given = by_role["given"]
        if not given and any(found.options == (held,) for found in by_role["retracted"]):
            # In "4, not 3" it is the form's own value that is taken back.
            given = [found for found in by_role["retracted"] if found.options != (held,)]
        if slot.kind != "date":  # "Next week" makes "Tuesday" doubtful, but "late" leaves "9 pm".
            given = [found for found in given if found.options] or given
        if slot.spec.many:
            return (given + by_role["more"]) or [whole]
        if slot.kind == "number" and (by_role["more"] or by_role["fewer"]):
            return [self._adjusted(whole, given, by_role["more"], by_role["fewer"], held)]
        given = given or by_role["more"] + by_role["fewer"]
        if len(given) > 1 and slot.kind == "number" and self._add_up(given):
            return [whole._replace(options=(sum(_number(found) for found in given),))]
        distinct = list({repr(found.options): found for found in given}.values())
        if len(distinct) > 1:  # 19時を20時に.
            distinct = [found for found in distinct if found.options != (held,)]
        if len(distinct) > 1 and slot.kind == "text":
            if not (slot.is_name and self._by_reader):
                return distinct[:1]
            parts = [str(found.options[0]) for found in distinct]  # A given and a family name.
            return [whole._replace(options=((" " if parts[0].isascii() else "").join(parts),))]
        return distinct if len(distinct) == 1 else [whole]

    def _adjusted(
        self, whole: Found, given: list[Found], more: list[Found], fewer: list[Found], held: Any
    ) -> Found:
        """ "One more" counts from the form's value, unless the utterance also gives the total."""
        if len(given) == 1 and given[0].start > max(found.start for found in more + fewer):
            return given[0]
        base = _number(given[0]) if len(given) == 1 and given[0].options else held
        if not isinstance(base, int | float) or not all(found.options for found in more + fewer):
            return whole
        return whole._replace(options=(base + sum(map(_number, more)) - sum(map(_number, fewer)),))

    def _add_up(self, groups: list[Found]) -> bool:
        """Whether these are parts of a party, and not a choice or the same number said twice."""
        text, words = self._utterance.text, self._context.flows.words
        gaps = [fold(text[a.end : b.start]).text for a, b in pairwise(groups)]
        said = [normal(text[found.start : found.end]) for found in groups]
        spans = [self._span_at(found) for found in groups]
        described = len({re.sub(r"[\d\W]", "", each) for each in said}) == len(said)
        return (
            all(span and span.kind == "people" for span in spans)
            and all(words.only("addition", gap) for gap in gaps)
            and (described or all(gaps))
            and (len(groups) == 2 or _number(groups[0]) != sum(map(_number, groups[1:])))
        )


def _number(found: Found) -> float:
    number = found.options[0] if found.options else 0
    return number if isinstance(number, int | float) else 0
