"""JSON Lines, plain or gzipped, with errors that name the file and line."""

import gzip
import json
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from dialogue_models.errors import ModelError


def is_jsonl(path: Path) -> bool:
    return path.name.lower().removesuffix(".gz").endswith((".jsonl", ".ndjson", ".json"))


def read_lines(path: Path, encoding: str = "utf-8") -> Iterator[str]:
    """The file's lines, with their line ends as written and without a byte-order mark."""
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    try:
        with opener(path, "rt", encoding=encoding, newline="") as file:
            yield file.readline().removeprefix("\ufeff")
            yield from file
    except UnicodeError:
        advice = (
            "Save it as UTF-8, as JSON Lines must be."
            if is_jsonl(path)
            else "Set `encoding` (or --encoding) to the one it was saved in: Japanese Excel saves "
            "CSV as cp932, CSV UTF-8 as utf-8 and Unicode Text as utf-16."
        )
        raise ModelError(f"{path} is not in the encoding {encoding}. {advice}") from None
    except LookupError:
        raise ModelError(f"Can't read {path}: there is no text encoding {encoding!r}") from None
    except (OSError, EOFError, zlib.error) as error:
        raise ModelError(f"Can't read {path}: {error}") from None


def read_objects(path: Path, encoding: str = "utf-8") -> Iterator[tuple[int, dict[str, Any]]]:
    """Each non-blank line's number and object."""
    for number, line in enumerate(read_lines(path, encoding), 1):
        if not line.strip():
            continue
        try:
            value = json.loads(line.removeprefix("\ufeff"))  # Joined files keep their marks.
        except (ValueError, RecursionError) as error:
            reason = getattr(error, "msg", error)
            raise ModelError(
                f"{path}:{number}: not valid JSON ({reason}). Each line must be one whole object."
            ) from None
        if not isinstance(value, dict):
            raise ModelError(f"{path}:{number}: each line must be a JSON object")
        yield number, value
