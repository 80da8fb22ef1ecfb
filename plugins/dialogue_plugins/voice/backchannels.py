"""Telling a listener's うん or "uh-huh" from an interruption."""

from dialogue import guess_language
from dialogue_plugins.voice.interfaces import Hypothesis

_MUMBLE = 8
"""Characters. A recogniser spells a hum or a cough as a short word, or as one over and over."""


def is_backchannel(heard: Hypothesis) -> bool:
    from dialogue_models.reader.model import load_reader

    is_unsure = heard.confidence is not None and heard.confidence < 0.5
    if is_unsure and (len(heard.text) <= _MUMBLE or len(set(heard.text)) <= _MUMBLE / 2):
        return True
    reader, text = load_reader(), heard.text[:1000]
    # Agreement is no reason to stop, and mustn't confirm what the user has yet to hear.
    question = (
        "よろしいですか？" if guess_language(text, ["en", "ja"])[0] == "ja" else "Is that right?"
    )
    return reader.read("", text).act == "acknowledge" or reader.read(question, text).act == "yes"
