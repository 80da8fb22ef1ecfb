"""A Rasa project's YAML files, and the list of what the import leaves behind."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from dialogue import UserError
from dialogue_plugins.starter.rasa.nodes import Node, read_yaml

_YAML = (".yml", ".yaml")
_MAIN_SECTIONS = ("nlu", "rules", "stories", "intents", "responses", "slots", "forms")
_SECTIONS = (*_MAIN_SECTIONS, "entities", "actions", "session_config", "language", "pipeline")
_SIGN = re.compile(rf"^\W{{0,4}}({'|'.join(_MAIN_SECTIONS)})\W?:".encode(), re.MULTILINE)
_TESTS = "Tests (record conversation tests with /save in the console)"
_NOT_SOURCES = ("__pycache__", "node_modules", "site-packages", "venv", "models", "results")
_UNREAD = {
    "policies": "the rules and forms here need no dialogue policy",
    "metadata": "examples and replies have none here",
    "use_entities": "a rule uses the slots that it names",
    "ignore_entities": "a rule uses the slots that it names",
}


def is_rasa(path: Path) -> bool:
    if path.is_dir():
        return any(f.suffix.lower() in _YAML and _SIGN.search(f.read_bytes()) for f in _walk(path))
    return path.suffix.lower() in _YAML


def _walk(root: Path) -> Iterator[Path]:
    visited = set()
    for folder, folders, names in os.walk(root, followlinks=True):
        if (real := Path(folder).resolve()) in visited:  # Links may loop, or repeat a folder.
            folders.clear()
            continue
        visited.add(real)
        folders[:] = sorted(f for f in folders if f not in _NOT_SOURCES and not f.startswith("."))
        files = (Path(folder, name) for name in sorted(names) if not name.startswith("."))
        yield from filter(Path.is_file, files)


class Project:
    def __init__(self, paths: list[Path]) -> None:
        self._documents: list[Node] = []
        self._notes: defaultdict[str, dict[str, None]] = defaultdict(dict)
        for path in paths:
            for file in _walk(path) if path.is_dir() else [path]:
                self._load(file, file.relative_to(path) if path.is_dir() else file)
        for version in self.sections("version"):
            version.dismiss()

    def sections(self, key: str) -> list[Node]:
        """That top-level section of every file."""
        return [document[key] for document in self._documents if key in document]

    def entries(self, key: str) -> list[Node]:
        return [entry for section in self.sections(key) for entry in section]

    def named(self, key: str) -> dict[str, Node]:
        entries: dict[str, Node] = {}
        for name, node in (pair for section in self.sections(key) for pair in section.named()):
            if not name.strip():
                raise UserError(f"{node.source}: this entry of `{key}` has no name")
            if entries.setdefault(name, node) is not node and node:
                self.note(f"Second definitions in `{key}`", f"{name} ({node.source})")
                node.dismiss()
        return entries

    def note(self, kind: str, item: str) -> None:
        """Record one thing, of a kind, that isn't carried over."""
        self._notes[kind][item] = None

    def left_out(self) -> list[str]:
        """Everything noted, and every key that the import didn't look at."""
        for key, node in (pair for document in self._documents for pair in document.unread()):
            self.note(f"`{key}` ({_UNREAD.get(key, 'it has no counterpart here')})", node.source)
        return [f"{kind}: {', '.join(items)}" for kind, items in self._notes.items()]

    def _load(self, file: Path, name: Path) -> None:
        is_data = name.parts[0].startswith(("data", "domain", "nlu")) or name == file
        if name != file and name.parts[0] == "tests":
            self.note(_TESTS, str(name))
        elif file.suffix == ".py":
            self.note("Python code", str(name))
        elif file.suffix.lower() in _YAML:
            try:
                documents = read_yaml(file, str(name))
            except UserError:
                if is_data:
                    raise
                documents = []
                self.note("Files that aren't valid YAML", str(name))
            for document in filter(None, documents):
                if "stories" in document and file.name.startswith("test_"):
                    self.note(_TESTS, str(name))
                elif any(key in document for key in _SECTIONS):
                    self._documents.append(document)
                else:
                    self.note("Files with no Rasa data, domain or pipeline", str(name))
        elif is_data:
            self.note("Data that isn't YAML (`rasa data convert` turns it into YAML)", str(name))
