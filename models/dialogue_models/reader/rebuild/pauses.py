"""PriMock57's pauses: the words so far, and whether the speaker had finished."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import Any, NamedTuple

_TAG = re.compile(r"<[^>]*>")
_SHORTEST = 0.2
"""Seconds. A voice detector doesn't report less."""


class Pause(NamedTuple):
    speaker: str
    question: str
    """The other speaker's last sentence."""
    text: str
    seconds: float | None
    """How long it was until the speaker went on; None if the other took the turn."""


def pauses(consultation: dict[str, Any]) -> Iterator[Pause]:
    segments = [
        {**segment, "text": " ".join(_TAG.sub("", segment["text"]).split())}
        for segment in consultation["turns"]
    ]
    segments = [segment for segment in segments if re.search(r"\w", segment["text"])]
    for speaker in ("doctor", "patient"):
        own = [segment for segment in segments if segment["speaker"] == speaker]
        others = [segment for segment in segments if segment["speaker"] != speaker]
        text = question = ""
        for segment, following in pairwise(own):
            if not text:
                earlier = [other["text"] for other in others if other["start"] < segment["start"]]
                question = re.split(r"(?<=[.?!]) ", earlier[-1])[-1] if earlier else ""
            text = f"{text} {segment['text']}".strip()
            seconds = following["start"] - segment["end"]
            if any(o["start"] < following["start"] and o["end"] > segment["end"] for o in others):
                yield Pause(speaker, question, text, None)
                text = ""
            elif seconds >= _SHORTEST:
                yield Pause(speaker, question, text, seconds)
