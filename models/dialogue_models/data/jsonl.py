"""JSON Lines, plain or gzipped, with errors that name the file and line."""

import gzip
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from dialogue_models.errors import ModelError


def read_lines(path: Path, encoding: str = "utf-8") -> Iterator[str]:
    """The file's lines, with their line ends as written and without a byte-order mark."""
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    try:
        with opener(path, "rt", encoding=encoding, newline="") as file:
            yield file.readline().removeprefix("\ufeff")
            yield from file
    except UnicodeError:
        raise ModelError(
            f"{path} is not in the encoding {encoding}. Set `encoding` to the one it was saved in "
            "(Japanese Excel uses cp932)."
        ) from None
    except (OSError, EOFError, LookupError) as error:
        raise ModelError(f"Can't read {path}: {error}") from None


def read_objects(path: Path, encoding: str = "utf-8") -> Iterator[tuple[int, dict[str, Any]]]:
    """Each non-blank line's number and object."""
    for number, line in enumerate(read_lines(path, encoding), 1):
        if not line.strip():
            continue
        try:
            value = json.loads(line)
        except (ValueError, RecursionError) as error:
            raise ModelError(f"{path}:{number}: not valid JSON ({error})") from None
        if not isinstance(value, dict):
            raise ModelError(f"{path}:{number}: each line must be a JSON object")
        yield number, value
