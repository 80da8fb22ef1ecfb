"""Labelled examples and their answers, from tables, JSON Lines, MASSIVE and plugins' formats."""

import hashlib
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from dialogue_models.data.columns import find_sheets, plain_name
from dialogue_models.data.dataset import Answer, Dataset, Example, one_answer_a_label
from dialogue_models.data.files import find_files, is_built_in, is_jsonl, read_objects
from dialogue_models.data.languages import Detector, language_code
from dialogue_models.data.records import Record, json_record, sheet_records
from dialogue_models.data.tables import Row, read_sheets, rows_of
from dialogue_models.errors import ModelError

Formats = Mapping[str, Callable[[Path], Iterable[Mapping[str, str]]]]
"""Readers by file suffix. Each gives rows by column name."""


@dataclass(frozen=True)
class ReadOptions:
    lang: str | None = None
    """For rows that state none."""
    encoding: str = "utf-8"
    columns: Mapping[str, str] = field(default_factory=dict)
    """Roles by header."""
    detector: Detector | None = None
    """Without one, every row's language must be stated."""
    formats: Callable[[], Formats] = dict
    """Called only if a file's suffix isn't built in."""


def read_dataset(
    paths: Iterable[Path | str], options: ReadOptions, partition: str = "train"
) -> Dataset:
    """What files, folders and glob patterns hold.

    `partition` picks the rows of a file that holds several partitions, as MASSIVE's do.
    """
    data = Dataset()
    for path in find_files(paths, options.formats):
        if (tables := read_tables(path, options)) is None:
            records = list(_json_records(path, partition))
        else:
            records = []
            for sheet in find_sheets(tables, options.columns):
                data.warnings += sheet.warnings
                records += sheet_records(sheet, data.warnings)
        _add_file(data, records, options)
    return data


def read_examples(
    paths: Iterable[Path | str], *, partition: str = "train", **options: Any
) -> list[Example]:
    """Only the examples. `options` are the fields of `ReadOptions`."""
    return read_dataset(paths, ReadOptions(**options), partition).examples


def read_tables(path: Path, options: ReadOptions) -> dict[str, list[Row]] | None:
    """The file's tables by name, or None if it is our own JSON Lines or MASSIVE."""
    if not is_built_in(path):
        for suffix, reader in options.formats().items():
            if path.name.lower().endswith(suffix.lower()):
                return rows_of(path, enumerate(reader(path), 1))
    if not is_jsonl(path):
        return read_sheets(path, options.encoding)
    _, first = next(read_objects(path), (0, {"text": ""}))
    is_own = first.keys() & {"text", "utt", "labels"}
    return None if is_own else rows_of(path, read_objects(path))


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


def partition_named(name: str) -> str | None:
    """The partition in a name such as Validation, ja.dev.jsonl or test.csv."""
    match = re.search(r"(?<![a-z])(train|dev|val|test)(ing|id|idation)?(?![a-z])", plain_name(name))
    return match[1].replace("val", "dev") if match else None


def _json_records(path: Path, partition: str) -> Iterator[Record]:
    rows = []
    for number, row in read_objects(path):
        own = partition_named(str(row["partition"])) if "partition" in row else "train"
        if own is None:
            raise ModelError(f"{path}:{number}: `partition` must be train, dev or test")
        rows.append((own, f"{path}:{number}", row))
    is_mixed = len({own for own, _, _ in rows}) > 1
    return (
        json_record(row, source) for own, source, row in rows if own == partition or not is_mixed
    )


def _add_file(data: Dataset, records: list[Record], options: ReadOptions) -> None:
    """Fill in what one file's rows leave to be understood from each other."""
    languages = iter(_languages(records, options))
    # Whoever marks slots in a file leaves the rows without any unmarked, unless they write [].
    marked = {bool(p.slots) for row in records for p in row.phrasings if p.slots is not None}
    unmarked = () if marked == {True} else None
    answers: list[Answer] = []
    for phrasings, _, labels, written, source in records:
        langs = [next(languages) for _ in phrasings]
        # An answer whose column names no language is in that of a question whose column doesn't.
        usual = next(
            (lang for p, lang in zip(phrasings, langs, strict=True) if not p.lang), langs[0]
        )
        responses = {lang or usual: text for lang, text in written.items()}
        if len(responses) < len(written) and len(set(written.values())) > len(responses):
            raise ModelError(f"{source}: two columns both answer in {usual}. Ignore one of them.")
        answers += [Answer(text, lang, labels) for lang, text in responses.items()]
        data.examples += [
            Example(
                text,
                lang,
                labels,
                unmarked if slots is None else slots,
                responses.get(lang),
                source,
            )
            for (text, _, slots), lang in zip(phrasings, langs, strict=True)
        ]
    task = _answering_task(records, answers)
    for record in records:
        if record.responses and task not in record.labels:
            main = record.responses.get("") or next(iter(record.responses.values()))
            record.labels[task] = _name_of(main)
    data.answers += answers


def _languages(records: list[Record], options: ReadOptions) -> list[str]:
    """The language of each phrasing of each record."""
    detector, texts, known = options.detector, [], []
    for record in records:
        for text, lang, _ in record.phrasings:
            try:
                lang = lang or record.lang or (options.lang and language_code(options.lang)) or ""
                if not lang:
                    if detector is None:
                        raise ValueError("this row must state its `lang`")
                    lang = detector.evident(text) or detector.evident(record.responses.get("", ""))
            except ValueError as error:
                raise ModelError(f"{record.source}: {error}") from None
            texts.append(text)
            known.append(lang)
    return detector.settle(texts, known) if detector else known


def _answering_task(records: list[Record], answers: list[Answer]) -> str:
    """`intent`, unless rows with no answer of their own rely on sharing another task's label.

    So a category, which may for now have only one row, never chooses the answer.
    """
    tasks = dict.fromkeys(task for record in records for task in record.labels)
    if "intent" in tasks or all(record.responses for record in records):
        return "intent"
    return next((task for task in tasks if one_answer_a_label(answers, task)), "intent")


def _name_of(response: str) -> str:
    """A label that depends on the response alone, so that every file agrees on it."""
    name = " ".join(response.split())
    if len(name) <= 40:
        return name
    return f"{name[:32]}…{hashlib.sha256(name.encode()).hexdigest()[:7]}"
