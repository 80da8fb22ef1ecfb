"""Labelled examples, from JSON Lines, MASSIVE and tables."""

import hashlib
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from dialogue_models.data.columns import plain_name, read_headed
from dialogue_models.data.files import find_files, is_jsonl, read_objects
from dialogue_models.data.languages import evident_language, language_code, settle_languages
from dialogue_models.data.markup import Span as Span
from dialogue_models.data.markup import parse_inline, parse_massive
from dialogue_models.errors import ModelError

MAX_TEXT = 1000


class Example(NamedTuple):
    text: str
    lang: str
    labels: dict[str, str]
    """By task. A row may lack some tasks."""
    slots: tuple[Span, ...] | None = None
    """In order and never overlapping. None if nobody marked this row's slots."""
    response: str | None = None
    source: str = ""
    """The file and line, as `file:line`."""


def read_examples(
    paths: Iterable[Path | str],
    *,
    lang: str | None = None,
    encoding: str = "utf-8",
    columns: Mapping[str, str] | None = None,
    partition: str = "train",
) -> list[Example]:
    """The examples in files, folders and glob patterns.

    `lang` is for rows that state none, and `encoding` and `columns` are for tables. `partition`
    picks the rows of a file that holds several partitions, as MASSIVE's do.
    """
    examples = []
    for path in find_files(paths):
        if is_jsonl(path):
            records, convert = _json_records(path, partition), _from_json
        else:
            sheets = read_headed(path, encoding, columns or {})
            records, convert = (row for sheet in sheets for row in sheet.records()), _from_cells
        found = []
        for source, record in records:
            try:
                found.append(_checked(convert(record, source), lang))
            except ValueError as error:
                raise ModelError(f"{source}: {error}") from None
        examples += _completed(found)
    return examples


def find_conflicts(examples: Iterable[Example]) -> list[str]:
    """Warnings about a text with two labels, and labels that differ only in case or width."""
    by_text: dict[tuple[str, str, str], Example] = {}
    by_label: dict[tuple[str, str], str] = {}
    warnings = []
    for example in examples:
        for task, label in example.labels.items():
            by_label.setdefault((task, label), example.source)
            other = by_text.setdefault((example.text, example.lang, task), example)
            if other.labels[task] != label:
                warnings.append(
                    f"{example.source}: {example.text!r} has the {task} {label!r} here and "
                    f"{other.labels[task]!r} at {other.source}"
                )
    spellings: dict[tuple[str, str], str] = {}
    for (task, label), source in by_label.items():
        if (first := spellings.setdefault((task, plain_name(label)), label)) != label:
            warnings.insert(0, f"{source}: {label!r} and {first!r} count as two {task} labels")
    return warnings


def answering_task(examples: Sequence[Example]) -> str:
    """The task whose labels choose the response: `intent`, or else the first that can.

    A broad `category` column can't, so its rows get an `intent` named after their response.
    """
    tasks = dict.fromkeys(task for row in examples for task in row.labels)
    if "intent" not in tasks:
        for task in tasks:
            answers = {(r.labels.get(task), r.lang, r.response) for r in examples if r.response}
            if len(answers) == len({answer[:2] for answer in answers}):
                return task
    return "intent"


def partition_named(name: str) -> str | None:
    """The partition in a name such as Validation, ja.dev.jsonl or test.csv."""
    match = re.search(r"(?<![a-z])(train|dev|val|test)(ing|id|idation)?(?![a-z])", plain_name(name))
    return match[1].replace("val", "dev") if match else None


def _json_records(path: Path, partition: str) -> Iterator[tuple[str, dict[str, Any]]]:
    records = []
    for number, record in read_objects(path):
        own = partition_named(str(record["partition"])) if "partition" in record else "train"
        if own is None:
            raise ModelError(f"{path}:{number}: `partition` must be train, dev or test")
        records.append((own, f"{path}:{number}", record))
    is_mixed = len({own for own, _, _ in records}) > 1
    return ((source, record) for own, source, record in records if own == partition or not is_mixed)


def _from_cells(record: dict[str, Any], source: str) -> Example:
    text, slots = parse_inline(record.pop("text", ""))
    lang, response = record.pop("lang", ""), record.pop("response", None)
    return Example(text, lang, record, slots or None, response, source)


def _from_json(record: dict[str, Any], source: str) -> Example:
    if "utt" in record:  # MASSIVE
        text = _string(record, "utt")
        labels = _labels({task: record.get(task) for task in ("intent", "scenario")})
        slots = parse_massive(text, _string(record, "annot_utt"))
        return Example(text, _string(record, "locale"), labels, slots, None, source)
    text = _string(record, "text")
    if record.get("slots") is None:
        text, inline = parse_inline(text)
        slots = inline or None
    else:
        slots = _spans(record["slots"], text)
    labels = _labels(record.get("labels") or {})
    response = _string(record, "response").strip() or None
    return Example(text, _string(record, "lang"), labels, slots, response, source)


def _labels(written: object) -> dict[str, str]:
    if not isinstance(written, dict):
        raise ValueError('`labels` must be an object such as {"intent": "greet"}')
    return {task: label for task in written if (label := _string(written, task).strip())}


def _string(record: dict[str, Any], key: str) -> str:
    value = record.get(key)
    if isinstance(value, list | dict):
        raise ValueError(f"`{key}` must be one string")
    return "" if value is None else str(value)


def _spans(slots: Any, text: str) -> tuple[Span, ...]:
    spans = []
    for slot in slots if isinstance(slots, list) else [None]:
        match slot:
            case {"name": str(name), "start": start, "end": end} if name.strip():
                spans.append(Span(name.strip(), _offset(start), _offset(end)))
            case _:
                raise ValueError('`slots` must be like [{"name": "city", "start": 0, "end": 2}]')
    spans.sort(key=lambda span: span.start)
    reached = 0
    for name, start, end in spans:
        if start < 0 or end > len(text):
            raise ValueError(
                f"the slot {name!r} at {start}-{end} is outside its text of {len(text)} characters"
            )
        if start >= end or text[start:end].isspace():
            raise ValueError(f"the slot {name!r} at {start}-{end} is empty")
        if start < reached:
            raise ValueError(f"the slot {name!r} at {start}-{end} overlaps the one before it")
        reached = end
    return tuple(spans)


def _offset(value: object) -> int:
    """Data frames write 3 as 3.0 or "3"."""
    digits = str(value).removesuffix(".0")
    if not digits.removeprefix("-").isdecimal():
        raise ValueError(f"a slot's start and end must be whole numbers, not {value!r}")
    return int(digits)


def _checked(example: Example, default_lang: str | None) -> Example:
    text, lang, labels, slots, response, source = example
    if not text.strip():
        raise ValueError("this row has no `text`")
    if len(text) > MAX_TEXT:
        raise ValueError(f"the text has {len(text)} characters, and the limit is {MAX_TEXT}")
    if not labels and not slots and not response:
        raise ValueError(
            f"{text[:40]!r} has no label and no response. Fill one in (in JSON Lines: "
            '"labels": {"intent": "greet"}), or remove the row'
        )
    # A JSON escape such as \ud83d is half a character, which no tokenizer can take.
    names = [span.name for span in slots or ()]
    "".join([text, response or "", *labels, *labels.values(), *names]).encode()
    lang = lang or default_lang or ""
    lang = language_code(lang) if lang else evident_language(text) or ""
    return Example(text, lang, labels, slots, response, source)


def _name_of(response: str) -> str:
    """A label that depends on the response alone, so that every file agrees on it."""
    name = " ".join(response.split())
    if len(name) <= 40:
        return name
    return f"{name[:32]}…{hashlib.sha256(name.encode()).hexdigest()[:7]}"


def _completed(examples: list[Example]) -> list[Example]:
    """Fill in what one file's rows leave to be understood from each other."""
    langs = settle_languages([row.text for row in examples], [row.lang for row in examples])
    # Whoever marks slots in a file leaves the rows without any unmarked, unless they write [].
    marked = {bool(row.slots) for row in examples if row.slots is not None}
    unmarked = () if marked == {True} else None
    completed = [
        Example(text, lang, labels, unmarked if slots is None else slots, response, source)
        for (text, _, labels, slots, response, source), lang in zip(examples, langs, strict=True)
    ]
    task = answering_task(completed)
    for row in completed:
        if row.response and task not in row.labels:
            row.labels[task] = _name_of(row.response)
    return completed
