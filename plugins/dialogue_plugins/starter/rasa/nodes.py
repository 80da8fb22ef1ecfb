"""YAML values that know their line, and whether the import ever looked at them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import webencodings
import yaml

from dialogue import UserError

_MAX_DEPTH = 40
_NULLS = ("", "~", "null", "Null", "NULL")


@dataclass(eq=False)
class Node:
    """Asking for the wrong shape is the user's mistake; an absent value is empty in any shape."""

    content: "str | list[Node] | dict[str, Node] | None"
    file: str = ""
    line: int = 0
    style: str = ""
    """A scalar's quote or block mark."""
    size: int = 1
    """How many values it stands for, with aliases written out."""
    height: int = 0
    """How deep it nests, with aliases written out."""
    read: bool = False

    @property
    def source(self) -> str:
        return f"{self.file}:{self.line}"

    @property
    def is_mapping(self) -> bool:
        return isinstance(self.content, dict)

    def __bool__(self) -> bool:
        return bool(self.content)

    def __contains__(self, key: str) -> bool:
        return isinstance(self.content, dict) and key in self.content

    def __getitem__(self, key: str) -> "Node":
        child = self._mapping().get(key)
        if child is None:
            return Node(None, self.file, self.line)
        child.read = True
        return child

    def __iter__(self) -> "Iterator[Node]":
        """A list's items. As in Rasa, one value may stand for a list of it."""
        if isinstance(self.content, list):
            return iter(self.content)
        return iter([self] if self else [])

    def items(self) -> "list[tuple[str, Node]]":
        return [(key, self[key]) for key in self._mapping()]

    def named(self) -> "list[tuple[str, Node]]":
        """The entries of a list in which each is a name, or a name with details."""
        return [
            entry
            for item in self
            for entry in (
                item.items() if item.is_mapping else [(item.text, Node(None, item.file, item.line))]
            )
        ]

    @property
    def text(self) -> str:
        if isinstance(self.content, list | dict):
            raise UserError(f"{self.source}: expected text here. Does it need quotes?")
        return self.content or ""

    @property
    def texts(self) -> list[str]:
        return [item.text for item in self]

    @property
    def value(self) -> Any:
        """As Rasa's YAML 1.2 reads it, where yes and no are text. TOML has no place for nulls."""
        if isinstance(self.content, dict):
            return {key: node.value for key, node in self.items() if node.content is not None}
        if isinstance(self.content, list):
            return [node.value for node in self if node.content is not None]
        if self.content is None or self.style:
            return self.content
        if number := re.fullmatch(r"-?(0|[1-9][0-9]{0,14})(\.[0-9]+)?", self.content):
            return float(self.content) if number[2] else int(self.content)
        return {"true": True, "false": False}.get(self.content.lower(), self.content)

    def dismiss(self) -> None:
        """Count everything in it as read, since it needs no report or has its own."""
        for child in self.content.values() if isinstance(self.content, dict) else self._list():
            child.read = True
            child.dismiss()

    def unread(self) -> "Iterator[tuple[str, Node]]":
        """The keys that hold something and were never looked up."""
        for child in self._list():
            yield from child.unread()
        for key, child in self.content.items() if isinstance(self.content, dict) else ():
            if child.read:
                yield from child.unread()
            elif child:
                yield key, child

    def _list(self) -> "list[Node]":
        return self.content if isinstance(self.content, list) else []

    def _mapping(self) -> "dict[str, Node]":
        if self and not isinstance(self.content, dict):
            raise UserError(f"{self.source}: expected `key: value` pairs here")
        return self.content if isinstance(self.content, dict) else {}


def read_yaml(path: Path, name: str) -> list[Node]:
    try:
        text, _ = webencodings.decode(path.read_bytes(), "utf-8", errors="strict")
    except UnicodeError:
        raise UserError(f"{path} is not in the encoding utf-8, as Rasa's files must be") from None
    return parse_yaml(text, name)


def parse_yaml(text: str, file: str) -> list[Node]:
    """The file's documents. They're built from events, since PyYAML's own values have no lines."""
    anchors: dict[str, Node] = {}

    def build(event: Any, depth: int) -> Node:
        node = Node(None, file, event.start_mark.line + 1)
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in anchors:
                raise UserError(f"{node.source}: nothing above is called &{event.anchor}")
            return anchors[event.anchor]
        if isinstance(event, yaml.ScalarEvent):
            node.style = event.style or ""
            if node.style or event.value not in _NULLS:
                node.content = _whole_characters(event.value, node.source)
        else:
            children = []
            while depth < _MAX_DEPTH and not isinstance(
                end := next(events), yaml.CollectionEndEvent
            ):
                children.append(build(end, depth + 1))
            node.size += sum(child.size for child in children)
            node.height = 1 + max((child.height for child in children), default=0)
            if max(depth, node.height) >= _MAX_DEPTH or node.size > 10 * len(text):
                raise UserError(f"{node.source}: this is nested or repeated too many times")
            node.content = (
                _paired(children) if isinstance(event, yaml.MappingStartEvent) else children
            )
        if event.anchor:
            anchors[event.anchor] = node
        return node

    try:
        # libyaml is faster, but refuses an emoji that is escaped as a surrogate pair.
        fast = yaml.__with_libyaml__ and not re.search(r"\\u[dD][89abAB]", text)
        events = yaml.parse(text, yaml.CSafeLoader if fast else yaml.SafeLoader)
        return [build(event, 0) for event in events if isinstance(event, yaml.NodeEvent)]
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        place = f"{file}:{mark.line + 1}" if mark else file
        raise UserError(f"{place}: not valid YAML ({getattr(error, 'problem', error)})") from None


def _whole_characters(text: str, source: str) -> str:
    try:
        return text.encode("utf-16", "surrogatepass").decode("utf-16")
    except UnicodeError:
        raise UserError(f"{source}: a \\u escape here is half of a surrogate pair") from None


def _paired(children: list[Node]) -> dict[str, Node]:
    mapping: dict[str, Node] = {}
    for key, value in zip(children[::2], children[1::2], strict=True):
        if key.text in mapping:
            raise UserError(f"{key.source}: `{key.text}` is given twice")
        mapping[key.text] = value
    for base in mapping.pop("<<", ()):
        mapping = base._mapping() | mapping
    return mapping
