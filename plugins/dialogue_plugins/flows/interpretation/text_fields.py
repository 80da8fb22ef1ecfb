"""Text fields, whose words only the reader can find, and only beside the field's own question."""

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING

from dialogue_plugins.entities.found import Found
from dialogue_plugins.flows.definition.slot_types import SlotType
from dialogue_plugins.flows.interpretation import parsing
from dialogue_plugins.flows.interpretation.utterance import Utterance

if TYPE_CHECKING:
    from dialogue_models.reader.model import Span

_CLEAR_LEAD = 0.1


def text_answer(
    utterance: Utterance, slot: SlotType, spans: list["Span"], listed: list[Found], *, asked: bool
) -> list[Found]:
    """What answers a text field's question: a list, a name's parts, or else one clear span."""
    given = [span for span in spans if span.answers and span.role != "retracted"]
    given = [span for span in given if span.kind in ("name", "text")] or given
    edges = [(span.start, span.end) for span in given]
    if len(given) > 1 and slot.spec.many:
        edges = edges if len(given) < len(spans) else [(given[0].start, given[-1].end)]
    elif len(given) > 1 and any(span.kind != "name" for span in given):
        best, second = sorted(given, key=lambda span: -span.confidence)[:2]
        edges = [(best.start, best.end)] * (best.confidence - second.confidence >= _CLEAR_LEAD)
    if len(edges) == 1 and asked and not slot.is_name:
        start, end = edges[0]  # The count in "2 pillows" is part of the text.
        counts = (s.start for s in spans if s.kind == "number" and 0 <= start - s.end <= 1)
        edges = [(min(counts, default=start), end)]
    return [f for edge in edges for f in parsing.as_text(utterance, slot, *edge, listed)]


def unasked_texts(
    utterance: Utterance, answers: Mapping[SlotType, list["Span"]]
) -> Iterator[tuple[SlotType, Found, "Span"]]:
    """Where two fields' questions find the same words, only a clear lead decides."""
    for slot, spans in answers.items():
        others = [span for other in answers if other is not slot for span in answers[other]]
        own = [
            span
            for span in spans
            if all(
                span.confidence - other.confidence >= _CLEAR_LEAD
                for other in others
                if other.start < span.end and span.start < other.end
            )
        ]
        for found in text_answer(utterance, slot, own, [], asked=False):
            yield slot, found, own[0]
