"""Builds a bot on the user's labelled files and Rasa project."""

from collections import Counter
from dataclasses import replace
from pathlib import Path

from dialogue import UserError, guess_language
from dialogue_models.data.columns import Sheet, find_sheets, is_task, plain_name
from dialogue_models.data.dataset import Dataset
from dialogue_models.data.examples import (
    ReadOptions,
    find_conflicts,
    partition_named,
    read_dataset,
    read_tables,
)
from dialogue_models.data.files import find_files, is_jsonl
from dialogue_models.data.languages import Detector, language_code
from dialogue_plugins.starter.draft import Draft
from dialogue_plugins.starter.other_exports import refuse_other_exports
from dialogue_plugins.starter.rasa.importing import add_rasa_project
from dialogue_plugins.starter.rasa.project import is_rasa
from dialogue_plugins.understander.entries import network_examples
from dialogue_plugins.understander.settings import UnderstanderSettings

_WARNINGS_SHOWN = 10
_NAME_LABELS = (
    "{% for task in labels %}{{ task }}: {{ labels[task] }}"
    "{% if not loop.last %}, {% endif %}{% endfor %}"
)


def draft_bot(
    folder: Path,
    sources: list[Path],
    lang: str | None,
    encoding: str | None,
    columns: dict[str, str],
) -> Draft:
    try:
        lang = lang and language_code(lang)
    except ValueError as error:
        raise UserError(f"--lang: {error}") from None
    draft = Draft(folder)
    rasa = [source for source in sources if is_rasa(source)]
    for source in sources:
        if source not in rasa:
            refuse_other_exports(source)
    if rasa:
        add_rasa_project(draft, rasa, lang)
    if files := find_files(source for source in sources if source not in rasa):
        _add_files(draft, files, lang, encoding, columns)
    if not draft.examples:
        problem = f"There are no examples to train on in {', '.join(map(str, sources))}"
        skipped = [*draft.left_out, *dict.fromkeys(draft.warnings)][:_WARNINGS_SHOWN]
        raise UserError("\n  Skipped: ".join([problem, *skipped]))
    _summarise(draft)
    return draft


def _add_files(
    draft: Draft, files: list[Path], lang: str | None, encoding: str | None, chosen: dict[str, str]
) -> None:
    options = ReadOptions(lang, encoding or "utf-8", chosen, Detector(guess_language))
    options = replace(options, columns=_map_columns(draft, files, options))
    reading = {"lang": lang, "encoding": encoding, "columns": options.columns}
    draft.reading = {key: value for key, value in reading.items() if value}

    data, answering = Dataset(), []
    is_split = any(partition_named(file.name) == "train" for file in files)
    for file in files:
        name = draft.add_data(file)
        own = (is_split and partition_named(file.name)) or "train"
        found = read_dataset([file], options, own)
        draft.warnings += found.warnings
        draft.partitions["data" if own == "train" else own].append(name)
        if own != "train":
            continue
        data.examples += found.examples
        data.answers += found.answers
        if found.answers:
            answering.append(name)
        for partition in ("dev", "test") if is_jsonl(file) else ():
            held_out = read_dataset([file], options, partition).examples
            if held_out and held_out != found.examples:
                draft.partitions[partition].append(name)
    draft.examples += data.examples

    everything = Dataset(draft.examples, data.answers)
    task = everything.task
    if task != "intent":
        draft.flow_settings["task"] = task
    if answering:
        draft.flow_settings["answers"] = {"data": answering, **draft.reading}
    answered = {entry.label for entry in data.entries(task)}
    if any(row.labels.get(task) not in answered for row in data.examples):
        several = len({task for row in data.examples for task in row.labels}) > 1
        rule = {"intent": "*", "say": _NAME_LABELS if several else "{{ label }}"}
        draft.flows.setdefault("rule", []).append(rule)
    turned_away = UnderstanderSettings().out_of_scope
    draft.needs_training = bool(network_examples(everything, turned_away))


def _map_columns(draft: Draft, files: list[Path], options: ReadOptions) -> dict[str, str]:
    """What the config must say so that the tables are read as the summary describes them.

    That is usually nothing, and then a column that is added later is recognised too.
    """
    columns: dict[str, str] = {}
    headers: set[str] = set()
    for file in files:
        tables = read_tables(file, options) or {}
        sheets = find_sheets(tables, options.columns, guess_all=True)
        for sheet, unaided in zip(sheets, find_sheets(tables, options.columns), strict=True):
            if sheet.roles != unaided.roles:
                roles = zip(sheet.header.cells, sheet.roles, strict=True)
                columns |= {header: role for header, role in roles if header}
            draft.summary.append(_describe(sheet))
            draft.warnings += sheet.warnings
            headers |= set(map(plain_name, sheet.header.cells))
        for name in sorted(tables.keys() - {sheet.name for sheet in sheets}):
            draft.left_out.append(f"{name}: a sheet with no `text` column")
    for header in options.columns:
        if plain_name(header) not in headers:
            raise UserError(f"--column: no table has a text column and the header {header!r}")
    return {**options.columns, **columns}


def _describe(sheet: Sheet) -> str:
    described = (
        f"{' '.join(header.split()) or '(unnamed)'} → {f'task {role}' if is_task(role) else role}"
        for header, role in zip(sheet.header.cells, sheet.roles, strict=True)
    )
    return f"Columns of {sheet.name}: {', '.join(described)}"


def _summarise(draft: Draft) -> None:
    examples = draft.examples
    by_language = Counter(example.lang for example in examples)
    counts = ", ".join(f"{count:,} {lang}" for lang, count in by_language.items())
    draft.summary.append(f"Examples: {counts}")
    labels = Counter(task for task, _ in {pair for row in examples for pair in row.labels.items()})
    draft.summary += [f"Labels of {task}: {count:,}" for task, count in sorted(labels.items())]
    if slots := {span.name for row in examples for span in row.slots or ()}:
        draft.summary.append(f"Slots: {', '.join(sorted(slots))}")
    for partition in ("dev", "test"):
        if names := draft.partitions.get(partition):
            draft.summary.append(
                f"Held out as {partition}: the {partition} rows of {', '.join(names)}"
            )
    warnings = [*dict.fromkeys(draft.warnings), *find_conflicts(examples)]
    draft.summary += [f"Warning: {warning}" for warning in warnings[:_WARNINGS_SHOWN]]
    if unshown := warnings[_WARNINGS_SHOWN:]:
        draft.summary.append(f"... and {len(unshown):,} more warnings")
