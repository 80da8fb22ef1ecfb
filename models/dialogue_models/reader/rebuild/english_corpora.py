"""RESTAURANTS-8K and SGD as examples. The patterns here only tidy and complete their labels."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from dialogue_models.reader.labels import Act, Kind
from dialogue_models.reader.rebuild.examples import (
    ANY_ACT,
    Example,
    Part,
    acts,
    read_rows,
    split_parts,
)
from dialogue_models.reader.rebuild.speech import corpus_fields

Mark = tuple[int, int, Part]

_WORDS = "zero one two three four five six seven eight nine ten eleven twelve".split()  # noqa: SIM905
_NUMERAL = re.compile(
    rf"\b(\d[\d:.]*(?<=\d)( ?[ap]\.?m\b|st|nd|rd|th)?|{'|'.join(_WORDS)}|\w+day|tomorrow|tonight)\b"
    r"( people| persons?)?",
    re.IGNORECASE,
)
_PLAIN_VALUE = re.compile(r"\d ?[ap]\.?m\b|\d:\d|\d people|for \d|^\W*\d", re.IGNORECASE)
_TAKEN_BACK = re.compile(r"\b(instead of|rather than|not|not for|not at) $", re.IGNORECASE)
_MERIDIEM = re.compile(r" ?([ap]\.?m\b|o'? ?clock)", re.IGNORECASE)
_PERSONS = re.compile(r" (people|persons?|passengers?|adults?|guests?|travell?ers?)\b")
_COUNT = rf"(?:\d+|{'|'.join(_WORDS)}) \w+"
_TWO_COUNTS = re.compile(rf"({_COUNT}) and ({_COUNT})", re.IGNORECASE)
_STAY = re.compile(r" (days?|nights?)\b")

_PEOPLE = ("party_size", "passengers", "riders", "group_size", "travelers", "adults")
_TRIP_DATES = {
    **{f"{n}_date": "start_date" for n in ("departure", "leaving", "check_in", "pickup")},
    **{f"{n}_date": "end_date" for n in ("return", "check_out", "dropoff")},
}
_AMOUNTS = ("amount", "rating", "year")


def restaurants(data: Path) -> Iterator[tuple[Example, list[str]]]:
    """Each turn, and the fields that were asked for."""
    for row in read_rows(data, "restaurants-8k", "en"):
        text, marks = row["text"], list[Mark]()
        for slot in sorted(row["slots"], key=lambda slot: slot["start"]):
            field = _restaurant_field(slot["name"])
            start, end = _tidied(text, slot["start"], slot["end"], field)
            if marks and field == "name" == marks[-1][2].field and start - marks[-1][1] <= 1:
                start = marks.pop()[0]
            if field == "people" and (group := _TWO_COUNTS.fullmatch(text, start, end)):
                marks.append((*group.span(1), Part("", field, field)))
                start = group.start(2)
            marks.append((start, end, Part("", field, field)))
        asked: list[str] = sorted({_restaurant_field(name) for name in row["asked_for"]})
        if not marks:
            if not _PLAIN_VALUE.search(text):
                parts = split_parts(text, _numerals(text, {"date"}))
                yield Example("en", "", parts, _valueless(text), requests_labelled=False), asked
            continue
        allowed = acts("inform", "cancel") if "cancel" in text.lower() else acts("inform")
        parts = split_parts(text, marks + _numerals(text))
        yield Example("en", "", parts, allowed), asked


def _restaurant_field(slot: str) -> Kind:
    fields: dict[str, Kind] = {"people": "people", "date": "date", "time": "time"}
    return fields.get(slot, "name")


def _valueless(text: str) -> frozenset[Act]:
    """A longer remark may be anything but an answer, and a question is rarely a yes or no."""
    if text.endswith("?"):
        return acts("question", "other", "repeat", "human", "change", "cancel", "wait")
    return ANY_ACT - {"inform"}


def _tidied(text: str, start: int, end: int, field: str) -> tuple[int, int]:
    """The corpora differ on whether a span takes in its unit and its full stop."""
    end = start + len(text[start:end].rstrip(" .,?!"))
    unit = {"time": _MERIDIEM, "people": _PERSONS, "duration": _STAY}.get(field)
    following = unit and unit.match(text, end)
    return start, following.end() if following else end


def _numerals(text: str, only: set[str] | None = None) -> list[Mark]:
    """Neither corpus marks a value that is taken back, or merely mentioned."""
    marks = []
    for match in _NUMERAL.finditer(text):
        if only is None or match[0].lower().endswith(("day", "tomorrow", "tonight")):
            role = "retracted" if _TAKEN_BACK.search(text, 0, match.start()) else "given"
            marks.append((*match.span(), Part("", role=role, unlabelled=True)))  # type: ignore[arg-type]
    return marks


def sgd(data: Path) -> Iterator[tuple[Example, str]]:
    """Each user's turn after the system's, and what the system did."""
    for row in read_rows(data, "sgd", "en"):
        nothing = {"text": "", "acts": []}
        for before, turn in zip([nothing, *row["turns"]], row["turns"], strict=False):
            if turn["speaker"] == "user":
                yield _sgd_turn(before, turn)


def sgd_kind(slot: str) -> Kind:
    if slot.endswith("date"):
        return "date"
    if slot.endswith("time"):
        return "time"
    if slot in ("number_of_days", "stay_length"):
        return "duration"
    if slot.endswith(_PEOPLE):
        return "people"
    return "number" if slot.startswith("number_of") or slot.endswith(_AMOUNTS) else "text"


def _sgd_turn(before: dict[str, Any], turn: dict[str, Any]) -> tuple[Example, str]:
    text = turn["text"]
    requested = {act[1] for act in before["acts"] if act[0] == "request"}
    spans = {slot["name"]: (slot["start"], slot["end"]) for slot in turn["slots"]}
    given = {act[1]: act[2] for act in turn["acts"] if act[0] == "inform"}
    fields = corpus_fields() | _TRIP_DATES
    marks, unlabelled = [], set[Kind]()
    for slot, value in given.items():
        kind = sgd_kind(slot)
        if span := spans.get(slot) or _listed_value(text, value, list(given.values())):
            field = fields.get(slot, slot if kind == "text" else kind.replace("number", "quantity"))
            if kind == "number" and _PERSONS.match(text, span[1]):  # Seats "for 3 people".
                kind = "people"
            part = Part("", kind, field, answers=slot in requested)
            marks.append((*_tidied(text, span[0], span[1], kind), part))
        elif kind != "text" or slot in requested:
            unlabelled.add(kind)
    prompts = {act[0] for act in before["acts"]}
    prompt = next(
        (p for p in ("confirm", "request", "offer_intent", "req_more") if p in prompts), ""
    )
    example = Example(
        "en",
        before["text"],
        split_parts(text, marks + _numerals(text)),
        _sgd_acts({act[0] for act in turn["acts"]}, prompt, "dontcare" in given.values()),
        frozenset(unlabelled),
        requests_labelled=prompt in ("confirm", "request") and "?" not in text,
    )
    if not prompt:  # What the system offered or reported is no question of a form's.
        example = replace(example, question="")
    return example, prompt


def _listed_value(text: str, value: str, others: list[str]) -> tuple[int, int] | None:
    """Where a value that has no span is said, if there can be no doubt."""
    spellings = [re.escape(value)]
    if value.isdigit() and int(value) < len(_WORDS):
        spellings.append(_WORDS[int(value)])
    found = list(re.finditer(rf"(?<![\w:])({'|'.join(spellings)})(?![\w:])", text, re.IGNORECASE))
    return found[0].span() if len(found) == 1 == others.count(value) and value != "True" else None


def _sgd_acts(done: set[str], prompt: str, indifferent: bool) -> frozenset[Act]:
    informs = "inform" in done
    if done & {"negate", "negate_intent"}:
        if prompt == "confirm":
            return acts("no", "inform") if informs else acts("no")
        return acts("no", "inform", "other") if "inform_intent" in done else acts("no")
    if done & {"affirm", "affirm_intent"}:
        return acts("yes", "inform") if informs else acts("yes")
    if prompt == "request":
        return acts("inform", "unknown") if indifferent else acts("inform")
    if done == {"request"}:
        return acts("question")
    if informs or "inform_intent" in done:
        return acts("inform", "other", "question")
    return ANY_ACT - {"inform"}
