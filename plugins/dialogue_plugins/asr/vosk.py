"""Vosk's results: JSON objects one after another, often spread over several lines."""

import json
import re
from collections.abc import AsyncIterator
from typing import Any

from pydantic import BaseModel, ConfigDict, ValidationError

from dialogue.messages import Alternative
from dialogue_plugins.asr.hypothesis import best_of, respace
from dialogue_plugins.asr.streams import LIMIT, Chunks, decoded
from dialogue_plugins.voice.interfaces import NOTHING, Hypothesis
from dialogue_plugins.voice.transports.terminal import note

_OBJECT = re.compile(r'\{\s*(?:"|\Z)')
_DECIMAL_COMMA = re.compile(r'("(?:conf|confidence|start|end)" ?: ?-?\d+),(?=\d)')


class _Hypothesis(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)

    text: str | None = None
    confidence: float | None = None
    """Despite its name, a raw log score."""


class _Word(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)

    conf: float | None = None


class _Result(_Hypothesis):
    partial: str | None = None
    result: list[_Word] = []
    alternatives: list[_Hypothesis] | None = None


async def hypotheses(chunks: Chunks) -> AsyncIterator[Hypothesis]:
    async for fields in _objects(chunks):
        try:
            result = _Result.model_validate(fields)
        except ValidationError:
            note("Skipped JSON that is not a Vosk result.")
            continue
        if result.partial is not None:
            # Vosk answers every chunk of silence with an empty partial.
            text = _words(result.partial)
            yield Hypothesis(text, final=False) if text else NOTHING
        elif result.alternatives is not None:
            yield best_of(
                [Alternative(text=_words(a.text), score=a.confidence) for a in result.alternatives]
            )
        # With a score it is one alternative out of a result that was cut short, not a final.
        elif result.text is not None and result.confidence is None:
            known = [min(max(w.conf, 0), 1) for w in result.result if w.conf is not None]
            yield Hypothesis(
                _words(result.text), confidence=sum(known) / len(known) if known else None
            )


def _words(text: str | None) -> str:
    return respace((text or "").replace("[unk]", ""))


async def _objects(chunks: Chunks) -> AsyncIterator[dict[str, Any]]:
    """Each whole object. After a broken one, reading resumes at the next brace."""
    buffer, hinted = "", False
    async for text in decoded(chunks):
        buffer += text
        if "}" not in text and "\n" not in text and len(buffer) <= LIMIT:
            continue
        buffer, repairs = _DECIMAL_COMMA.subn(r"\1.", buffer)
        if repairs and not hinted:
            note("Vosk is writing decimal commas, which is not JSON. Run it with LC_NUMERIC=C.")
            hinted = True
        found, buffer = _take_objects(buffer)
        for fields in found:
            yield fields
    for fields in _take_objects(buffer + "\0\n")[0]:  # Nothing unfinished can go on from this.
        yield fields


def _take_objects(buffer: str) -> tuple[list[dict[str, Any]], str]:
    found, broken = [], False
    while match := _OBJECT.search(buffer):
        buffer = buffer[match.start() :]
        try:
            fields, end = json.JSONDecoder().raw_decode(buffer)
            found.append(fields)
        except json.JSONDecodeError as error:
            # No token spans lines, so only a fault on the last line may be mended by more input.
            unfinished = buffer.find("\n", error.pos) < 0
            if unfinished and len(buffer) <= LIMIT:
                break
            # Trying again from every level of a deep nest would take quadratic time.
            depth = buffer.count("{", 0, error.pos) - buffer.count("}", 0, error.pos)
            broken, end = True, len(buffer) if unfinished else depth if depth > 100 else 1
        except (ValueError, RecursionError):  # Some thousand digits or levels: never Vosk's.
            broken, end = True, 900
        buffer = buffer[end:]
    if broken:
        note("Skipped broken JSON from Vosk.")
    return found, buffer if match else ""
