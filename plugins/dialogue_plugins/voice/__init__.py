"""Talking to a bot out loud. These names are for new transports, recognisers and speakers."""

from dialogue_plugins.voice.interfaces import (
    RATE,
    EngineError,
    Heard,
    Hypothesis,
    Recogniser,
    Sound,
    Speaker,
    Speech,
    Transport,
    Trouble,
)
from dialogue_plugins.voice.plugin import calls_of

__all__ = [
    "RATE",
    "EngineError",
    "Heard",
    "Hypothesis",
    "Recogniser",
    "Sound",
    "Speaker",
    "Speech",
    "Transport",
    "Trouble",
    "calls_of",
]
