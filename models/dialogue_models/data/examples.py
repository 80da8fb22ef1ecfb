"""Labelled examples, from JSON Lines, MASSIVE and tables."""

import glob
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from dialogue_models.data.jsonl import read_objects
from dialogue_models.data.markup import Span, parse_inline
from dialogue_models.data.tables import read_table
from dialogue_models.errors import ModelError

__all__ = ["Example", "Span", "find_conflicts", "find_files", "read_examples"]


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


def find_files(paths: Iterable[Path | str]) -> list[Path]:
    """The files that the paths and glob patterns name, each once."""
    files: list[Path] = []
    for path in map(Path, paths):
        found = [path] if path.exists() else sorted(map(Path, glob.glob(str(path))))
        if not found:
            raise ModelError(f"No file matches {path}")
        files += found
    return list(dict.fromkeys(files))


def find_conflicts(examples: Iterable[Example]) -> list[str]:
    """A warning for each text that has two labels for one task."""
    first: dict[tuple[str, str, str], Example] = {}
    warnings = []
    for example in examples:
        for task, label in example.labels.items():
            other = first.setdefault((example.text, example.lang, task), example)
            if other.labels[task] != label:
                warnings.append(
                    f"{example.source}: {example.text!r} has the {task} {label!r} here and "
                    f"{other.labels[task]!r} at {other.source}"
                )
    return warnings


def read_examples(
    paths: Iterable[Path | str],
    *,
    lang: str | None = None,
    encoding: str = "utf-8",
    columns: Mapping[str, str] | None = None,
    partition: str = "train",
) -> list[Example]:
    examples = []
    for path in find_files(paths):
        if ".jsonl" in path.name:
            for number, row in read_objects(path, encoding):
                slots = (
                    tuple(Span(s["name"], s["start"], s["end"]) for s in row["slots"])
                    if "slots" in row
                    else None
                )
                examples.append(
                    Example(
                        row["text"],
                        row.get("lang", lang),
                        row.get("labels", {}),
                        slots,
                        row.get("response"),
                        f"{path}:{number}",
                    )
                )
            continue
        header, *rows = read_table(path, encoding)
        for number, cells in rows:
            row = {key: cell for key, cell in zip(header.cells, cells, strict=False) if cell}
            text, slots = parse_inline(row.pop("text"))
            code = row.pop("lang", lang) or ("ja" if re.search("[ぁ-鿿]", text) else "en")
            response = row.pop("response", None)
            examples.append(Example(text, code, row, slots, response, f"{path}:{number}"))
    return examples
