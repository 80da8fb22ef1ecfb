"""Builds a bot on the user's labelled files and Rasa project."""

from collections import Counter
from pathlib import Path

from dialogue import UserError
from dialogue_models.data.columns import RESERVED, find_header, plain_name
from dialogue_models.data.examples import (
    Example,
    answering_task,
    find_conflicts,
    partition_named,
    read_examples,
)
from dialogue_models.data.files import find_files, is_jsonl
from dialogue_models.data.languages import language_code
from dialogue_models.data.tables import Row, read_sheets
from dialogue_plugins.starter.draft import Draft
from dialogue_plugins.starter.rasa.importing import add_rasa_project
from dialogue_plugins.starter.rasa.project import is_rasa

_USUAL_HEADERS = {
    "text": "utterance utterances question questions query sentence example examples message "
    "phrase q 発話 発話文 発話例 質問 質問文 テキスト 例文 文 文章 入力 問い合わせ",
    "response": "answer answers reply responses a 回答 回答文 応答 応答文 返答 返事 答え",
    "lang": "language locale 言語",
    "ignore": "no no. # 番号 項番 note notes comment comments memo remarks 備考 メモ コメント",
}
_GUESSES = {header: role for role, headers in _USUAL_HEADERS.items() for header in headers.split()}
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
    if rasa:
        add_rasa_project(draft, rasa, lang)
    if files := find_files(source for source in sources if source not in rasa):
        _add_files(draft, files, lang, encoding, columns)
    if not draft.examples:
        problem = f"There are no examples to train on in {', '.join(map(str, sources))}"
        raise UserError("\n  Skipped: ".join([problem, *draft.left_out]))
    _summarise(draft)
    return draft


def _add_files(
    draft: Draft, files: list[Path], lang: str | None, stated: str | None, chosen: dict[str, str]
) -> None:
    encoding = stated or "utf-8"
    columns = _map_columns(draft, [file for file in files if not is_jsonl(file)], encoding, chosen)
    reading = {"lang": lang, "encoding": stated, "columns": columns}
    draft.reading = {key: value for key, value in reading.items() if value}

    def read(file: Path, partition: str) -> list[Example]:
        return read_examples(
            [file], lang=lang, encoding=encoding, columns=columns, partition=partition
        )

    examples: list[Example] = []
    answering = []
    is_split = any(partition_named(file.name) == "train" for file in files)
    for file in files:
        name = draft.add_data(file)
        own = (is_split and partition_named(file.name)) or "train"
        rows = read(file, own)
        draft.partitions["data" if own == "train" else own].append(name)
        if own != "train":
            continue
        examples += rows
        if any(row.response for row in rows):
            answering.append(name)
        for partition in ("dev", "test") if is_jsonl(file) else ():
            if (held_out := read(file, partition)) and held_out != rows:
                draft.partitions[partition].append(name)
    draft.examples += examples

    task = answering_task(draft.examples)
    if task != "intent":
        draft.flow_settings["task"] = task
    if answering:
        draft.flow_settings["answers"] = {"data": answering, **draft.reading}
    answered = {row.labels.get(task) for row in examples if row.response}
    if any(row.labels.get(task) not in answered for row in examples):
        several = len({task for row in examples for task in row.labels}) > 1
        rule = {"intent": "*", "say": _NAME_LABELS if several else "{{ label }}"}
        draft.flows.setdefault("rule", []).append(rule)


def _map_columns(
    draft: Draft, tables: list[Path], encoding: str, chosen: dict[str, str]
) -> dict[str, str]:
    """Every header's role, so that the config shows where to change it."""
    columns: dict[str, str] = {}
    for table in tables:
        for name, rows in read_sheets(table, encoding).items():
            known = columns | chosen
            sheet = find_header(name, rows, _guess_roles(rows, known) | known)
            if sheet is None:
                draft.left_out.append(f"{name}: a sheet with no `text` column")
                continue
            roles = list(zip(sheet.header.cells, sheet.roles, strict=True))
            columns |= {header: role for header, role in roles if header}
            described = (
                f"{header or '(unnamed)'} → {role if role in RESERVED else f'task {role}'}"
                for header, role in roles
            )
            draft.summary.append(f"Columns of {name}: {', '.join(described)}")
    for header in chosen:
        if plain_name(header) not in map(plain_name, columns):
            raise UserError(f"--column: no table has a text column and the header {header!r}")
    return columns


def _guess_roles(rows: list[Row], known: dict[str, str]) -> dict[str, str]:
    """Roles for a table that has its own words, such as 質問 and 回答, for the reserved ones."""
    stated = {plain_name(header): role for header, role in known.items()}
    for row in rows[:50]:
        headers = [plain_name(cell) for cell in row.cells]
        taken = {stated.get(header, header) for header in headers} - {"ignore"}
        guesses: dict[str, str] = {}
        for header in headers:
            role = _GUESSES.get(header)
            if role and header not in stated and role not in taken:
                guesses[header] = role
                taken |= {role} - {"ignore"}
        if "text" in taken and len(headers) > 1:
            return guesses
    return {}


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
    warnings = find_conflicts(examples)
    draft.summary += [f"Warning: {warning}" for warning in warnings[:10]]
    if len(warnings) > 10:
        draft.summary.append(f"... and {len(warnings) - 10:,} more such warnings")
