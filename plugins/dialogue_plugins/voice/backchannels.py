"""Telling a listener's うん or "uh-huh" from an interruption."""

from dialogue_plugins.voice.interfaces import Hypothesis

_MUMBLE = 8
"""Characters. A recogniser spells a hum or a cough as some short word that it is unsure of."""


def is_backchannel(heard: Hypothesis) -> bool:
    from dialogue_models.reader.model import load_reader

    if len(heard.text) <= _MUMBLE and heard.confidence is not None and heard.confidence < 0.5:
        return True
    acts: dict[str, float] = {**load_reader().read("", heard.text[:1000]).acts}  # type: ignore
    return acts.get("acknowledge", 0) + acts["yes"] > 0.5
