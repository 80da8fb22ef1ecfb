"""Deciding which value in an utterance belongs to which slot: the best-founded claim wins."""

from collections import defaultdict
from collections.abc import Sequence
from typing import TYPE_CHECKING

from dialogue_plugins.entities.found import Found
from dialogue_plugins.flows.definition.slot_types import MEASURES, SlotType
from dialogue_plugins.flows.interpretation import parsing
from dialogue_plugins.flows.interpretation.claims import (
    MOMENT,
    NO_FORM,
    Basis,
    Claim,
    Claims,
    FormView,
    suits,
)
from dialogue_plugins.flows.interpretation.mentions import Mention, combine
from dialogue_plugins.flows.interpretation.text_fields import unasked_texts
from dialogue_plugins.flows.interpretation.utterance import Utterance

if TYPE_CHECKING:
    from dialogue_models.reader.model import Span

SlotValues = dict[str, list[Found]]
"""By slot. A value with no options was meant for the slot, but can't be used."""

_LEAST_UNASKED = 0.8
_LEAST_CHANGE = 0.5
_ONE_SHIFT = (["duration", "time"], ["date", "duration", "time"])
"""The kinds that the same words may all give, as "in 5 minutes" does."""


def slot_values(
    utterance: Utterance, wanted: Sequence[SlotType], form: FormView = NO_FORM
) -> SlotValues:
    return _Assignment(utterance, wanted, form).values() if wanted else {}


class _Assignment:
    def __init__(self, utterance: Utterance, wanted: Sequence[SlotType], form: FormView) -> None:
        self._utterance, self._wanted, self._form = utterance, wanted, form
        self._context = utterance.context
        self._claims = Claims(utterance, wanted, form)
        self._spans = self._claims.spans
        self._taken = [""] * len(utterance.text)
        """The kind of slot that each character has gone to."""
        self._mentions: dict[SlotType, list[Mention]] = defaultdict(list)

    def values(self) -> SlotValues:
        claims = [claim for slot in self._wanted for claim in self._claims.of(slot)]
        claims.sort(key=lambda claim: (not claim.found.options, -claim.basis))
        rivals: dict[tuple[int, int, int, bool], dict[SlotType, Claim]] = defaultdict(dict)
        for claim in claims:
            _, start, end, options = claim.found
            rivals[start, end, claim.basis, bool(options)].setdefault(claim.slot, claim)
        for equals in rivals.values():
            free = [claim for claim in equals.values() if self._may_take(claim)]
            kinds = sorted(claim.slot.kind for claim in free)
            if self._form is NO_FORM and kinds in _ONE_SHIFT:
                for claim in free:
                    self._take(claim.slot, claim.found, self._claims.span_at(claim.found))
            elif free and (winner := self._winner(free)):
                self._take(winner.slot, winner.found, self._claims.span_at(winner.found))
        if self._claims.by_reader:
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
            {*owners, slot.kind} == MOMENT and slot.kind not in owners and self._is_spelt_out(claim)
        )

    def _is_spelt_out(self, claim: Claim) -> bool:
        kinds = (claim.slot.kind, "duration")  # "In an hour" gives both.
        return any(f.kind in kinds and f.overlaps(*claim.found[1:3]) for f in self._claims.scanned)

    def _take(self, slot: SlotType, found: Found, span: "Span | None") -> None:
        self._taken[found.start : found.end] = [slot.kind] * (found.end - found.start)
        if span and span.role in ("more", "fewer") and span.confidence < _LEAST_CHANGE:
            found = found._replace(options=())
        self._mentions[slot].append(
            Mention(found, span.role, span.kind) if span else Mention(found)
        )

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
        if asked and (len(equals) == 1 or sum(suits(first.slot, s) for s in self._spans) < 2):
            return asked[0]
        if {claim.slot.kind for claim in equals} == {"date", "duration"} and len(equals) == 2:
            return min(equals, key=lambda claim: claim.slot.kind)  # 3日 is likelier a day.
        agreed = [claim for claim in equals if self._reader_agrees(claim)]
        return agreed[0] if len(agreed) == 1 else None

    def _corrected(self, claim: Claim) -> SlotType | None:
        """The earlier field that "no, the 5th" is about, even if it would fit the next one."""
        held, span = self._form.held, self._claims.span_at(claim.found)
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
        answers = {
            slot: self._answers_to(slot)
            for slot in self._wanted
            if slot.kind == "text" and slot is not self._form.asked and slot not in self._mentions
        }
        for slot, found, span in unasked_texts(self._utterance, answers):
            self._take(slot, found, span)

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
