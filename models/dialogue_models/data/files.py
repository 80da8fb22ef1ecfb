"""Finding data files and reading their lines, plain or gzipped, with errors that say where."""

import codecs
import glob
import gzip
import io
import json
import zlib
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import webencodings

from dialogue_models.errors import ModelError

WORKBOOKS = (".xlsx", ".xlsm", ".xls")
_SUFFIXES = (".jsonl", ".ndjson", ".csv", ".tsv", *WORKBOOKS)


def find_files(
    paths: Iterable[Path | str], more_suffixes: Callable[[], Iterable[str]] = tuple
) -> list[Path]:
    """The files that paths, folders and glob patterns name, each once."""
    files: list[Path] = []
    for path in map(Path, paths):
        if path.is_file():
            files.append(path)
            continue
        if path.is_dir():
            matches = [
                file
                for file in path.iterdir()
                if is_built_in(file) or file.name.lower().endswith(tuple(more_suffixes()))
            ]
        else:
            # A folder that exists is meant literally, even if it is called "bot [old]".
            root = next(parent for parent in (*path.parents, Path()) if parent.is_dir())
            pattern = str(path.relative_to(root))
            matches = [root / name for name in glob.glob(pattern, root_dir=root, recursive=True)]  # noqa: PTH207
        # Excel keeps a ~$ file beside each workbook that is open.
        found = [f for f in matches if f.is_file() and not f.name.startswith((".", "~$"))]
        if not found:
            raise ModelError(f"There is no data file at {path}")
        files += sorted(found)
    return list(dict.fromkeys(files))


def is_built_in(path: Path) -> bool:
    return path.name.lower().removesuffix(".gz").endswith(_SUFFIXES)


def is_jsonl(path: Path) -> bool:
    return path.name.lower().removesuffix(".gz").endswith((".jsonl", ".ndjson", ".json"))


def read_lines(path: Path, encoding: str = "utf-8") -> Iterator[str]:
    """The file's lines, each ending in a line feed. A byte-order mark overrides `encoding`."""
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    try:
        with opener(path, "rb") as file:
            stated = webencodings.Encoding(encoding, codecs.lookup(encoding))
            text, _ = webencodings.decode(file.read(), stated, errors="strict")
        return io.StringIO(text, newline=None)
    except UnicodeError:
        advice = (
            "Save it as UTF-8, as JSON Lines must be."
            if is_jsonl(path)
            else "Set `encoding` (or --encoding) to the one it was saved in: Japanese Excel saves "
            "CSV as cp932, and Excel in western Europe and America as cp1252."
        )
        raise ModelError(f"{path} is not in the encoding {encoding}. {advice}") from None
    except LookupError:
        raise ModelError(f"Can't read {path}: there is no text encoding {encoding!r}") from None
    except (OSError, EOFError, zlib.error) as error:
        raise ModelError(f"Can't read {path}: {error}") from None


def read_objects(path: Path) -> Iterator[tuple[int, dict[str, Any]]]:
    """The objects of JSON Lines by their line, or those of one JSON document by their place."""
    for number, value in _json_values(path):
        if not isinstance(value, dict):
            raise ModelError(f"{path}:{number}: each row must be a JSON object")
        yield number, value


def _json_values(path: Path) -> Iterator[tuple[int, Any]]:
    # Joined files keep their byte-order marks.
    lines = [line.removeprefix("\ufeff") for line in read_lines(path)]
    first = next(filter(None, map(str.strip, lines)), "")
    is_document = first == "{" or first.startswith("[")
    for number, text in enumerate(["".join(lines)] if is_document else lines, 1):
        if not text.strip():
            continue
        try:
            value = json.loads(text)
        except (ValueError, RecursionError) as error:
            line = getattr(error, "lineno", 1) if is_document else number
            raise ModelError(
                f"{path}:{line}: not valid JSON ({getattr(error, 'msg', error)}). "
                "Write one whole object to a line, or one list of objects."
            ) from None
        is_list = is_document and isinstance(value, list)
        yield from enumerate(value if is_list else [value], number)
