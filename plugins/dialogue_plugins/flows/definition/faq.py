"""Answers from a table. There may be many thousands, so each becomes a rule only when it's used."""

from typing import TYPE_CHECKING

from dialogue import Context, UserError
from dialogue_plugins.flows.definition.schema import Rule
from dialogue_plugins.flows.settings import Answers

if TYPE_CHECKING:
    from dialogue_models.data.dataset import Entry


def read_entries(answers: Answers, task: str, context: Context) -> dict[str, "Entry"]:
    """By label."""
    from dialogue_plugins.data_files import read_data

    entries = read_data(answers.data, answers, context).entries(task)
    if not entries:
        files = ", ".join(map(str, answers.data))
        raise UserError(f"No row of {files} has both a response and a label for `{task}`.")
    return {entry.label: entry for entry in entries}


def as_rule(entry: "Entry") -> Rule:
    title = {lang: [title] for lang, title in entry.titles.items()}
    return Rule(intent=(entry.label,), say=entry.answers, title=title or None, literal=True)
