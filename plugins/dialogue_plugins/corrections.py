"""The file that `/correct` and `dialogue review` write, and that the understander learns from."""

import fcntl
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from dialogue import UserError
from dialogue.text import json_line


def correction(text: str, lang: str, labels: Mapping[str, str]) -> str:
    """A line of the file. It is literal, so that brackets in the text mark no slot."""
    return json_line({"text": text, "lang": lang, "labels": dict(labels), "literal": True})


def append_lines(path: Path, lines: Sequence[str]) -> None:
    if lines:
        with _locked(path) as file:
            gap = "" if file.read()[-1:] in (b"", b"\n") else "\n"
            file.write((gap + "".join(f"{line}\n" for line in lines)).encode())


def remove_lines(path: Path, lines: Sequence[str]) -> None:
    """Take out the last copy of each line, and leave what anyone has added since."""
    if lines:
        with _locked(path) as file:
            kept = file.read().splitlines(keepends=True)[::-1]
            for line in lines:
                found = (one for one in kept if one.rstrip(b"\r\n") == line.encode())
                if whole := next(found, None):
                    kept.remove(whole)
            file.seek(0)
            file.write(b"".join(kept[::-1]))
            file.truncate()


@contextmanager
def _locked(path: Path) -> Iterator[BinaryIO]:
    try:
        # It holds what users said.
        with os.fdopen(os.open(path, os.O_RDWR | os.O_CREAT, 0o600), "r+b") as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            yield file
    except OSError as error:
        raise UserError(f"Can't write {path}: {error.strerror}") from None
