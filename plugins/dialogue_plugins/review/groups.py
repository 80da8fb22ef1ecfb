"""Turns with the same words make an item, and items that mean much the same make a group."""

import hashlib
import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from dialogue import fold, printable
from dialogue.config import read_toml
from dialogue_plugins.review.turns import UNKNOWN, StoredTurn

_PERSONAL_TYPES = ("text", "phone", "email", "code", "confirmation")
_PHONE = re.compile(r"(?<!\d)(?!\d{4}-\d\d-\d\d(?!\d))\d(?:[-‐−－ー ()（）]{0,2}\d){7,}")
_EMAIL = re.compile(r"(?a)(?<![\w.+-])[\w.+-]+[@＠][\w-]+(?:\.[\w-]+)+")
_ALIKE = 0.75
_PIECES = 24


@dataclass
class Item:
    id: str
    text: str
    lang: str
    question: str
    """The form and field that it answered, if any."""
    personal: bool
    """Whether it may be a name or the like, which is never taught or exported."""
    context: list[tuple[str, str]]
    """What the user and the bot said, ending with this text."""
    turns: int = 0
    reasons: Counter[str] = field(default_factory=Counter)
    hints: Counter[tuple[str, str]] = field(default_factory=Counter)


@dataclass
class Group:
    items: list[Item]
    """Commonest first."""

    @property
    def turns(self) -> int:
        return sum(item.turns for item in self.items)

    @property
    def reasons(self) -> Counter[str]:
        return sum((item.reasons for item in self.items), Counter())

    @property
    def unanswered(self) -> int:
        kinds = ("declined", "offered", "offer refused")
        return 0 if self.items[0].question else sum(self.reasons[kind] for kind in kinds)


class Items:
    """Collects the trouble a session at a time, so that the turns needn't be kept."""

    def __init__(self, flow_files: Iterable[Path]) -> None:
        flows = [read_toml(path) for path in flow_files]
        slots = {name: slot for one in flows for name, slot in one.get("slots", {}).items()}
        self._personal = {
            name
            for one in flows
            for form in one.get("forms", {}).values()
            for name in form.get("fields", ())
            if slots.get(name, {}).get("type", "text") in _PERSONAL_TYPES
        }
        self._by_id: dict[str, Item] = {}
        self._by_text: dict[tuple[str, str, str], Item] = {}

    def add(self, turns: Sequence[StoredTurn], session: Sequence[StoredTurn]) -> None:
        said = (slot for turn in (session if turns else ()) for slot in turn.slots.items())
        details = {text for name, text in said if name in self._personal and text}
        for turn in turns:
            form = turn.asked.get("form")
            question = f"{form}: {question_name(turn.asked)}" if form else ""
            key = turn.text, turn.answer["lang"], question
            if not (item := self._by_text.get(key)):
                item = _item(turn, question, details)
                item = self._by_text[key] = self._by_id.setdefault(item.id, item)
            item.turns += 1
            item.reasons.update(turn.reasons)
            if turn.hint:
                item.hints[turn.hint] += 1

    def waiting(self, reviewed: Collection[str]) -> list[Item]:
        """Commonest first."""
        items = (item for id, item in self._by_id.items() if id not in reviewed)
        return sorted(items, key=lambda item: -item.turns)


def group_items(items: list[Item]) -> list[Group]:
    """Each item joins the most alike of the commoner groups of its language.

    The answers to one question of a form make one group.
    """
    from dialogue_models.encoder.model import ENCODER_LANGUAGES, load_encoder

    vectors = load_encoder().encode_many([item.text for item in items], _PIECES)
    likeness = vectors @ vectors.T
    groups: dict[int, Group] = {}
    for number, item in enumerate(items):
        alike = [
            first
            for first in groups
            if (items[first].lang, items[first].question) == (item.lang, item.question)
            if item.question
            or (item.lang in ENCODER_LANGUAGES and likeness[number, first] > _ALIKE)
        ]
        first = max(alike, key=likeness[number].__getitem__, default=number)
        groups.setdefault(first, Group([])).items.append(item)
    return sorted(groups.values(), key=lambda group: -group.turns)


def item_id(text: str, lang: str) -> str:
    """The same for texts that training takes to be one. The letter keeps it text in Excel."""
    words = fold(text).text or text
    return "t" + hashlib.sha256(f"{lang} {words}".encode(errors="replace")).hexdigest()[:12]


def question_name(expects: dict[str, Any]) -> str:
    return expects.get("slot") or "(confirmation)"


def _item(turn: StoredTurn, question: str, details: Collection[str]) -> Item:
    """`details` are the user's values for personal fields, which any later reply may repeat."""

    def reply(one: StoredTurn) -> str:
        said = one.answer["text"]
        for detail in sorted(details, key=len, reverse=True):
            said = said.replace(detail, "…")
        return _masked(said)

    text, lang = _masked(turn.text), turn.answer["lang"]
    # A form's answers, and the replies that read them back, are no other turn's context.
    context = [
        (_masked(one.text), reply(one))
        for one in (turn.previous, turn)
        if one and not (one.asked.get("form") or one.expects.get("form"))
        if one.outcome not in ("completed", "abandoned", UNKNOWN)
    ]
    if not context or context[-1][0] != text:
        context.append((text, ""))
    personal = bool(question) and turn.asked.get("type") in _PERSONAL_TYPES
    id = item_id(f"{question} {text}" if personal else text, lang)
    return Item(id, text, lang, question, personal, context)


def _masked(text: str) -> str:
    """One plain line, with stand-ins for phone numbers, card numbers and email addresses."""
    text = _EMAIL.sub("name@example.com", " ".join(text.split()))
    text = _PHONE.sub(lambda number: re.sub(r"\d", "0", number[0]), text)
    return re.sub("[\ufffe\uffff]", "", printable(text))  # A workbook can't hold those two.
