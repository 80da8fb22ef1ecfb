"""What data files hold: labelled examples, and the answers to their labels."""

from dataclasses import dataclass, field
from typing import NamedTuple

from dialogue_models.data.markup import Span


class Example(NamedTuple):
    text: str
    lang: str
    labels: dict[str, str]
    """By task. A row may lack some tasks."""
    slots: tuple[Span, ...] | None = None
    """In order and never overlapping. None if nobody marked this row's slots."""
    response: str | None = None
    """Its row's answer in the same language."""
    source: str = ""
    """The file and line, as `file:line`."""


class Answer(NamedTuple):
    text: str
    lang: str
    labels: dict[str, str]


class Entry(NamedTuple):
    """A label that has an answer. Each mapping is by language, and may lack some."""

    label: str
    questions: dict[str, list[str]]
    """The main question comes first."""
    answers: dict[str, list[str]]
    """Several in one language are said in turn."""
    titles: dict[str, str]


@dataclass
class Dataset:
    examples: list[Example] = field(default_factory=list)
    answers: list[Answer] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    """About rows and columns that weren't read."""

    @property
    def task(self) -> str:
        """The task whose labels choose the answer: `intent` if there is one, else the first."""
        tasks = dict.fromkeys(task for row in self.examples for task in row.labels)
        if "intent" in tasks:
            return "intent"
        return next((task for task in tasks if one_answer_a_label(self.answers, task)), "intent")

    def entries(self, task: str = "intent") -> list[Entry]:
        """The labels of `task` that have an answer, in the order of their first answers."""
        answers: dict[str, dict[str, dict[str, None]]] = {}
        for text, lang, labels in self.answers:
            if task in labels:
                answers.setdefault(labels[task], {}).setdefault(lang, {})[text] = None
        questions: dict[str, dict[str, dict[str, None]]] = {label: {} for label in answers}
        for row in self.examples:
            if (label := row.labels.get(task)) in questions:
                questions[label].setdefault(row.lang, {})[row.text] = None
        return [
            Entry(
                label,
                {lang: list(texts) for lang, texts in asked.items()},
                {lang: list(texts) for lang, texts in answers[label].items()},
                {lang: next(iter(texts)).rstrip("?？。.") for lang, texts in asked.items()},
            )
            for label, asked in questions.items()
        ]


def one_answer_a_label(answers: list[Answer], task: str) -> bool:
    distinct = {(answer.labels.get(task), answer.lang, answer.text) for answer in answers}
    return len(distinct) == len({key[:2] for key in distinct})
