"""Finding a table's header, and what each of its columns is for."""

import unicodedata
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from dialogue_models.data.tables import Row, read_sheets
from dialogue_models.errors import ModelError

RESERVED = ("text", "lang", "response", "id", "ignore")
"""The roles that aren't tasks."""


class Sheet(NamedTuple):
    name: str
    header: Row
    roles: list[str]
    """For each column, one of `RESERVED` or a task's name."""
    rows: list[Row]

    def records(self) -> Iterator[tuple[str, dict[str, str]]]:
        """Each row's `file:line`, and its filled cells by role."""
        wanted = [(i, role) for i, role in enumerate(self.roles) if role not in ("id", "ignore")]
        for number, cells in self.rows:
            if len(cells) > len(self.roles):
                raise ModelError(
                    f"{self.name}:{number}: {len(cells)} cells under a header of "
                    f"{len(self.roles)}. Name the column, or put quotes round a text with a comma."
                )
            record = {role: cells[i] for i, role in wanted if i < len(cells) and cells[i]}
            if record and cells != self.header.cells:  # Joined files repeat their header.
                yield f"{self.name}:{number}", record


def plain_name(name: str) -> str:
    """A header or label without differences of width, case and spacing."""
    return "_".join(unicodedata.normalize("NFKC", name).lower().split())


def read_headed(path: Path, encoding: str, columns: Mapping[str, str]) -> list[Sheet]:
    """The file's sheets that have a text column. What stands above a header is a title."""
    sheets = read_sheets(path, encoding)
    headed = [sheet for name in sheets if (sheet := find_header(name, sheets[name], columns))]
    if sheets and not headed:
        widest = max(next(iter(sheets.values()))[:5], key=lambda row: len(row.cells))
        found = ", ".join(repr(cell[:30]) for cell in widest.cells[:10])
        raise ModelError(
            f"{path}:{widest.number}: no column is called `text`; read as {encoding}, this row has "
            f'{found}. Add a header, or map one: `columns = {{ "HEADER" = "text" }}` in the '
            "config, or --column HEADER=text for `dialogue init`."
        )
    return headed


def find_header(name: str, rows: list[Row], columns: Mapping[str, str]) -> Sheet | None:
    """The sheet under its first row that names a text column, if there is one."""
    mapping = {"": "ignore"} | {plain_name(header): role for header, role in columns.items()}
    for index, row in enumerate(rows[:50]):
        roles = [mapping.get(header, header) for header in map(plain_name, row.cells)]
        if "text" not in roles:
            continue
        if len(set(roles)) != len(roles):
            _refuse_repeats(f"{name}:{row.number}", roles)
        return Sheet(name, row, roles, rows[index + 1 :])
    return None


def _refuse_repeats(source: str, roles: list[str]) -> None:
    seen = set()
    for role in roles:
        if role in seen and role not in ("id", "ignore"):
            raise ModelError(f"{source}: two columns are both `{role}`. Rename or ignore one.")
        seen.add(role)
