"""The model-written questions, values and utterances in ../speech/ (see its README)."""

import re
from collections import defaultdict
from dataclasses import replace
from functools import cache
from pathlib import Path
from random import Random
from typing import NamedTuple

from dialogue_models.reader.labels import ACTS, KINDS, Act, Kind, Role
from dialogue_models.reader.rebuild.examples import Example, Part, acts

SPEECH = Path(__file__).parents[1] / "speech"
NO_QUESTION = "-"

_MARKUP = re.compile(r"\{([~+-]?)(\w+)\}|\[([~+-]?)(\w+):([^\]]+)\]|( ?\|\| ?)")
_PLACEHOLDER = re.compile(r"\{(\w+)\}")
_ROLES: dict[str, Role] = {"": "given", "~": "retracted", "+": "more", "-": "fewer"}
_LISTED = ("grocery", "dish", "drink", "product")
_LIST_JOINS = {"en": [" and ", " and ", ", "], "ja": ["と", "と", "、"]}


class Template(NamedTuple):
    topic: str
    asked: list[str]
    act: Act
    markup: str


def table(path: Path) -> list[list[str]]:
    lines = path.read_text(encoding="utf-8").splitlines()
    return [line.split("\t") for line in lines if line.strip() and not line.startswith("#")]


@cache
def corpus_slots() -> list[dict[str, str]]:
    """The public corpora's text slots: each one's field, and questions that ask for it."""
    header, *rows = table(Path(__file__).with_name("slots.tsv"))
    return [dict(zip(header, row, strict=True)) for row in rows]


@cache
def corpus_fields() -> dict[str, str]:
    """By the name of a corpus's slot."""
    return {slot: row["field"] for row in corpus_slots() for slot in row["slots"].split()}


class Speech:
    def __init__(self, lang: str) -> None:
        self.lang = lang
        self.kinds: dict[str, Kind] = {}
        self.questions: dict[str, list[str]] = defaultdict(list)
        self.values: dict[str, list[str]] = defaultdict(list)
        self.templates: list[Template] = []
        for field, kind, question in table(SPEECH / lang / "fields.tsv"):
            self.questions[field].append(question)
            if kind in KINDS:
                self.kinds[field] = kind
        for row in corpus_slots():
            self.questions[row["field"]] += row[lang].split(" | ")
            self.kinds.setdefault(row["field"], "text")
        for field, values in table(SPEECH / lang / "values.tsv"):
            self.values[field] += [value.strip() for value in values.split("|") if value.strip()]
        for path in sorted((SPEECH / lang).glob("*.tsv")):
            if path.stem not in ("fields", "values"):
                for asked, act, markup in table(path):
                    if act not in ACTS:
                        raise ValueError(f"{path}: {act!r} is no act")
                    self.templates.append(Template(path.stem, asked.split(","), act, markup))
        self.typed = [field for field, kind in self.kinds.items() if kind != "text"]
        self.texts = [field for field, kind in self.kinds.items() if kind == "text"]

    def question(self, field: str, random: Random) -> str:
        if field == NO_QUESTION:
            return ""
        return self._filled(random.choice(self.questions[field]), random)

    def value(self, field: str, random: Random) -> str:
        return self._filled(random.choice(self.values[field]), random)

    def _filled(self, text: str, random: Random) -> str:
        return _PLACEHOLDER.sub(lambda match: self.value(match[1], random), text)

    def asked_field(self, template: Template, random: Random) -> str:
        field = random.choice(template.asked)
        if field not in ("*", "text"):
            return field
        if field == "*" and template.act != "inform" and "value" not in template.markup:
            if random.random() < 0.15:
                return random.choice(["confirm", "confirm", "change"])
            if random.random() < 0.3:
                return "name"
        if field == "*" and random.random() < 0.6:
            return random.choice(self.typed + ["name", "people", "date", "time"] * 2)
        return random.choice([field for field in self.texts if field in self.values])

    def example(self, template: Template, field: str, random: Random) -> Example:
        """The template with its placeholders filled, as said to a question for the field."""
        markup = template.markup.removesuffix("…")
        parts, done, opens = [], 0, False
        for match in _MARKUP.finditer(markup):
            parts.append(Part(markup[done : match.start()]))
            done = match.end()
            if match[6]:
                parts += [Part(" " * (self.lang == "en")), Part("", opens=True)]
                continue
            name = match[2] or match[4]
            name = field if name == "value" else name
            text = self._filled(match[5], random) if match[5] else self.value(name, random)
            role = _ROLES[match[1] or match[3] or ""]
            parts.append(Part(text, self.kinds.get(name), name, role))
            while name in _LISTED and match[2] and not match[1] and random.random() < 0.2:
                item = Part(self.value(name, random), "text", name)
                parts += [Part(random.choice(_LIST_JOINS[self.lang])), item]
        parts.append(Part(markup[done:]))
        kept = []
        for part in parts:
            opens |= part.opens
            if part.text:
                kept.append(replace(part, opens=opens))
                opens = False
        example = Example(self.lang, "", tuple(kept), acts(template.act))
        if markup != template.markup:
            allowed = (
                acts("wait") if template.act == "wait" else acts(template.act, "wait", "other")
            )
            example = replace(example, finished=False, acts=allowed)
        return example.asked(self.question(field, random), field)
