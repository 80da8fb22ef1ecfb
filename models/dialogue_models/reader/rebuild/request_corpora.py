"""Requests and small talk, which answer no form: MASSIVE, CLINC150 and Personality Chat."""

from collections.abc import Iterator
from pathlib import Path

from dialogue_models.reader.labels import Act, Kind
from dialogue_models.reader.rebuild.examples import (
    ANY_ACT,
    ANY_KIND,
    Example,
    Part,
    acts,
    read_rows,
    split_parts,
)
from dialogue_models.reader.rebuild.speech import corpus_fields

_DIGRESSION = acts("question", "other")
_STOPPING = ("remove", "off", "mute", "dislikeness", "settings")
_MASSIVE_KINDS: dict[str, Kind] = {"date": "date", "time": "time", "email_address": "email"}
_CLINC_ACTS: dict[str, frozenset[Act]] = {
    "yes": acts("yes"),
    "no": acts("no"),
    "maybe": acts("unknown"),
    "repeat": acts("repeat"),
    "cancel": acts("cancel", "wait"),
    "cancel_reservation": acts("cancel", "other"),
    "goodbye": acts("other", "cancel"),
}
_CLINC_NAMES = ("user_name", "change_user_name", "change_ai_name", "what_is_your_name")


def massive(data: Path, lang: str) -> Iterator[Example]:
    fields = corpus_fields()
    for row in read_rows(data, "massive", lang):
        marks = []
        for slot in row.get("slots", ()):
            name = slot["name"]
            if name in ("time", "timeofday", "general_frequency", "change_amount"):
                # Its times take in durations, and leave out the time of day.
                part = Part("", unlabelled=True)
            elif kind := _MASSIVE_KINDS.get(name):
                part = Part("", kind, kind)
            elif name in fields:
                part = Part("", "text", fields[name])
            else:
                continue
            marks.append((slot["start"], slot["end"], part))
        stops = row["labels"]["intent"].endswith(_STOPPING)
        yield Example(
            lang,
            "",
            split_parts(row["text"], marks),
            _DIGRESSION | ({"cancel"} if stops else set()),
            frozenset({"number", "duration", "digits", "time"}),
        )


def clinc(data: Path) -> Iterator[Example]:
    for row in read_rows(data, "clinc150", "en"):
        intent = row["labels"]["intent"]
        if intent in _CLINC_ACTS:
            yield Example("en", "", (Part(row["text"]),), _CLINC_ACTS[intent])
        elif intent not in _CLINC_NAMES:
            unlabelled = ANY_KIND - {"name", "text"}
            yield Example("en", "", (Part(row["text"]),), _DIGRESSION, unlabelled)


def small_talk(data: Path, lang: str) -> Iterator[Example]:
    for row in read_rows(data, "ms-personality-chat", lang):
        intent = row["labels"]["intent"]
        steers = intent.startswith(("dialog_", "command_", "criticism_r", "user_be", "greetings_b"))
        allowed = ANY_ACT - {"inform"} if steers else _DIGRESSION
        yield Example(lang, "", (Part(row["text"]),), allowed, frozenset({"date"}))
