"""A bot that is being put together, before anything is written."""

from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import tomlkit

from dialogue_models.data.dataset import Example

Toml = dict[str, Any]
_INLINE = ("data", "set", "intents", "columns", "unknown", "unclear")


@dataclass
class Draft:
    folder: Path
    examples: list[Example] = field(default_factory=list)
    files: dict[str, bytes] = field(default_factory=dict)
    """By their path in the folder."""
    copies: list[str] = field(default_factory=list)
    """Those of `files` that are copies of the user's."""
    partitions: defaultdict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    """The files for the understander's `data`, `dev` and `test`."""
    reading: Toml = field(default_factory=dict)
    """`lang`, `encoding` and `columns`, where the files need them."""
    flows: Toml = field(default_factory=dict)
    flow_settings: Toml = field(default_factory=dict)
    fallback: str | None = None
    needs_training: bool = True
    """False for a bot that only searches its rows."""
    warnings: list[str] = field(default_factory=list)
    summary: list[str] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)

    @property
    def languages(self) -> list[str]:
        return list(dict.fromkeys(example.lang for example in self.examples))

    def add_file(self, name: str, content: bytes) -> str:
        """Add a file under this name or, if another has it, a numbered one. Returns the name."""
        path, number = Path(name), 1
        while name in self.files:
            number += 1
            name = str(path.with_name(f"{number}-{path.name}"))
        self.files[name] = content
        return name

    def add_data(self, path: Path) -> str:
        """The config's name for a user's file, which is copied unless it's in the folder."""
        if path.resolve().is_relative_to(self.folder.resolve()):
            return str(path.resolve().relative_to(self.folder.resolve()))
        self.copies.append(self.add_file(f"data/{path.name}", path.read_bytes()))
        return self.copies[-1]

    def all_files(self) -> dict[str, bytes]:
        advice = " After changing the data: dialogue train" if self.needs_training else ""
        config = f"# Paths are relative to this file.{advice}\n"
        flows = "# What the bot says. It needs no training after a change here.\n\n"
        return self.files | {
            "chat.toml": (config + tomlkit.dumps(_compact(self._config()))).encode(),
            "flows.toml": (flows + tomlkit.dumps(_compact(self.flows))).encode(),
        }

    def _config(self) -> Toml:
        languages = self.languages
        plugins: Toml = {"japanese": {}} if "ja" in languages else {}
        if languages != ["ja"]:
            plugins["english"] = {}
        plugins["understander"] = {**self.partitions, **self.reading}
        plugins["flows"] = {"files": ["flows.toml"], **self.flow_settings}
        config: Toml = {"languages": languages, "plugins": plugins}
        if self.fallback:
            said = dict.fromkeys(languages, self.fallback)
            config["fallback"] = {"unknown": said, "unclear": said}
        return config


def _compact(value: Any, inline: bool = False) -> Any:
    """The same TOML, with small tables on the line of their key, as a person would write them."""
    if isinstance(value, list):
        return [_compact(item, inline) for item in value]
    if not isinstance(value, dict):
        return value
    table: Any = tomlkit.inline_table() if inline else {}
    for key, item in value.items():
        table[key] = _compact(item, inline or key in _INLINE)
    return table
