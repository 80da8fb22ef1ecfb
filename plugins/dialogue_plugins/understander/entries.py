"""Which rows are searched as FAQ entries, and which the network has to learn."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from dialogue_models.data.dataset import Dataset, Example
from dialogue_models.search.index import Document
from dialogue_models.search.texts import ANSWER_PIECES, Text


class Target(NamedTuple):
    """What a search can find: an entry, an intent's examples, or a sentence to turn away."""

    label: str | None
    """None for a sentence to turn away."""
    document: Document
    other_labels: dict[str, str]
    """By task, such as a category."""
    is_entry: bool


def is_outside(example: Example, out_of_scope: Collection[str]) -> bool:
    return any(label in out_of_scope for label in example.labels.values())


def entry_labels(data: Dataset, out_of_scope: Collection[str]) -> set[str]:
    task = data.task
    answered = {answer.labels[task] for answer in data.answers if task in answer.labels}
    return answered.difference(out_of_scope)


def network_examples(data: Dataset, out_of_scope: Collection[str]) -> list[Example]:
    """All but the plain entries' rows, or none if search can stand in for the network."""
    entries, task = entry_labels(data, out_of_scope), data.task
    if not entries:
        return data.examples
    groups = _by_label((row for row in data.examples if not is_outside(row, out_of_scope)), task)
    # Search gives a label one set of other labels, and finds no slots.
    tagged = {
        label
        for label, rows in groups.items()
        if label is None
        or any(row.slots for row in rows)
        or len({pair for row in rows for pair in row.labels.items()}) > len(_labels(rows))
    }
    intents = [label for label in groups.keys() - entries if len(groups[label]) > 1]
    if not tagged and len(intents) < 2:
        return []
    plain = entries - tagged
    return [row for row in data.examples if row.labels.get(task) not in plain]


def targets(data: Dataset, out_of_scope: Collection[str]) -> list[Target]:
    """In an order that doesn't depend on that of the sheet's rows."""
    task, entries = data.task, entry_labels(data, out_of_scope)
    answers = defaultdict(list)
    for text, lang, labels in data.answers:
        answers[labels.get(task)].append(Text(text, lang, ANSWER_PIECES))
    groups = _by_label((row for row in data.examples if not is_outside(row, out_of_scope)), task)
    found = []
    for label in sorted(entries.union(filter(None, groups))):
        rows, said = groups.get(label, []), list(dict.fromkeys(answers[label]))
        # Corrections can take all of an entry's questions away.
        document = Document(_texts(rows) or said, said)
        others = {name: value for name, value in _labels(rows).items() if name != task}
        found.append(Target(label, document, others, label in entries))
    outside = _texts(row for row in data.examples if is_outside(row, out_of_scope))
    return found + [Target(None, Document([text]), {}, False) for text in sorted(outside)]


def _by_label(examples: Iterable[Example], task: str) -> dict[str | None, list[Example]]:
    groups = defaultdict(list)
    for example in examples:
        groups[example.labels.get(task)].append(example)
    return groups


def _labels(rows: Sequence[Example]) -> dict[str, str]:
    return {task: label for row in rows for task, label in row.labels.items()}


def _texts(examples: Iterable[Example]) -> list[Text]:
    return list(dict.fromkeys(Text(example.text, example.lang) for example in examples))
