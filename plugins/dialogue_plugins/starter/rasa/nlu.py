"""Rasa's NLU data: examples with their entities, synonyms, regexes and lookup tables."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator

from dialogue import UserError
from dialogue_models.data.markup import Span
from dialogue_models.data.records import MAX_TEXT
from dialogue_plugins.starter.rasa.nodes import Node
from dialogue_plugins.starter.rasa.project import Project
from dialogue_plugins.starter.rasa.responses import buttons

_ENTITY = re.compile(
    r"\[(?P<text>[^\[\]]+)\]"
    r"(?:\((?P<entity>[^:()]+)(?::(?P<value>[^)]+))?\)|(?P<json>\{[^}]+\}|\[\s*\{[^\]]*\]))"
)


def entity_name(entity: str, role: str = "", group: str = "") -> str:
    """Slots here have no roles or groups, so each combination is a slot of its own."""
    return "_".join(filter(None, (entity, role, group)))


class Nlu:
    def __init__(self, project: Project, mapped: set[str]) -> None:
        """`mapped` has the names of the entities, with role and group, that fill a Rasa slot."""
        self._project = project
        self._mapped = mapped
        self.examples: list[tuple[str, str, list[Span], str]] = []
        """Each one's intent, text, slots and source."""
        self.values: defaultdict[str, dict[str, list[str]]] = defaultdict(dict)
        """For each entity, its values that have synonyms."""
        self.patterns: defaultdict[str, list[str]] = defaultdict(list)
        self.lookups: defaultdict[str, list[str]] = defaultdict(list)
        self.seen: defaultdict[str, set[str]] = defaultdict(set)
        """For each entity, the words and values that examples give it, in lower case."""
        self.synonyms: defaultdict[str, list[str]] = defaultdict(list)
        """In Rasa these belong to no entity."""
        lists = {"synonym": self.synonyms, "regex": self.patterns, "lookup": self.lookups}
        for block in project.entries("nlu"):
            if "intent" in block:
                for line, source in self._lines(block["examples"]):
                    self._add_example(block["intent"].text.strip(), line, source)
            for kind in filter(block.__contains__, lists):
                lists[kind][block[kind].text] += [
                    line for line, _ in self._lines(block["examples"])
                ]
        self._add_button_titles()
        self.intents = dict.fromkeys(example[0] for example in self.examples).keys()

    def add_synonyms(self, entity: str, value: str, synonyms: list[str]) -> None:
        known = self.values[entity].setdefault(value, [])
        known[:] = dict.fromkeys([*known, *synonyms])

    def _add_button_titles(self) -> None:
        """An intent that only buttons send has their titles for examples: users type those too."""
        known = {example[0].partition("/")[0] for example in self.examples} | {"restart"}
        taken = {example[1].casefold() for example in self.examples}
        for intent, title, source in buttons(self._project) if self.examples else ():
            if intent.partition("/")[0] not in known:
                # A title such as "Yes" may be another intent's, and then the payload stands in.
                usable = title.strip() and "{" not in title and title.casefold() not in taken
                text = title if usable else f"/{intent}"
                if text.casefold() not in taken:
                    taken.add(text.casefold())
                    self.examples.append((intent, text[:MAX_TEXT], [], source))

    def _lines(self, examples: Node) -> Iterator[tuple[str, str]]:
        if not isinstance(examples.content, str):
            for item in examples:
                if text := (item["text"] if item.is_mapping else item).text.strip():
                    yield text, item.source
            return
        for number, line in enumerate(map(str.strip, examples.text.split("\n")), examples.line + 1):
            source = f"{examples.file}:{number}"
            if line.startswith("-") and line[1:]:
                yield line[1:].strip(), source
            elif line and not line.startswith("#"):
                self._project.note("Lines that aren't `- an example`, which Rasa skips too", source)

    def _add_example(self, intent: str, marked: str, source: str) -> None:
        if not intent or len(marked) > 10 * MAX_TEXT or len(_ENTITY.sub(r"\1", marked)) > MAX_TEXT:
            self._project.note(f"Examples with no intent or over {MAX_TEXT} characters", source)
            return
        text, spans, done = "", [], 0
        for match in _ENTITY.finditer(marked):
            text += marked[done : match.start()]
            words, done = match["text"], match.end()
            if words.strip():
                name = self._entity(match, source)
                spans.append(
                    Span(
                        name,
                        len(text) + len(words) - len(words.lstrip()),
                        len(text + words.rstrip()),
                    )
                )
            text += words
        if (text := text + marked[done:]).strip():
            self.examples.append((intent, text, spans, source))

    def _entity(self, match: re.Match[str], source: str) -> str:
        try:
            written = json.loads(match["json"]) if match["json"] else match.groupdict()
            first, *others = written if isinstance(written, list) else [written]
            entity, role, group, value = (
                "" if first.get(key) is None else str(first[key]).strip()
                for key in ("entity", "role", "group", "value")
            )
            if not (entity + role + group + value).encode() or not entity:
                raise ValueError('no "entity"')
        except (ValueError, RecursionError) as error:
            raise UserError(f"{source}: can't read the entity {match[0]!r} ({error})") from None
        if others:
            self._project.note("All but the first of several entities on the same words", source)
        options = (entity_name(entity, role, group), entity_name(entity, role))
        name = next((option for option in options if option in self._mapped), entity)
        if name != options[0]:
            self._project.note(
                "Roles and groups that fill no slot (the entity is kept)", options[0]
            )
        words = match["text"].strip()
        self.seen[name] |= {words.lower(), (value or words).lower()}
        if value and value != words:
            self.add_synonyms(name, value, [words])
        return name
