"""Rasa's responses as templates."""

import re
from collections.abc import Collection

from dialogue_plugins.starter.draft import Toml
from dialogue_plugins.starter.rasa.nodes import Node
from dialogue_plugins.starter.rasa.project import Project

_VARIABLE = re.compile(r"\{([^\n{}]+)\}")
_FOR_FRONT_END = ("buttons", "image", "custom", "attachment", "elements", "quick_replies")


def slot_variable(name: str) -> str:
    return f"slots[{name!r}]"


def as_template(text: str) -> str:
    """A template that prints exactly this text."""
    return re.sub(r"\{(?=[{%#]|$)", "{{ '{' }}", text)


def branching(branches: list[tuple[str, str]], otherwise: str) -> str:
    """A template that is the first of these whose test holds."""
    chain = "{% el".join(f"if {test} %}}{template}" for test, template in branches)
    return f"{{% {chain}{{% else %}}{otherwise}{{% endif %}}"


class Responses:
    def __init__(self, project: Project, slots: Collection[str]) -> None:
        self._project = project
        self._slots = slots
        self._nodes = project.named("responses")
        self._used: set[str] = set()

    def __contains__(self, name: str) -> bool:
        return name in self._nodes

    def reply(self, actions: Collection[str]) -> Toml:
        """The `say` and `data` for these actions in a row."""
        data: Toml = {}
        parts = [texts for action in actions if (texts := self._variants(action, data))]
        count = max(map(len, parts), default=0)
        say = ["\n".join(texts[i % len(texts)] for texts in parts) for i in range(count)]
        if data and not say:
            say = [as_template(str(data.get("image", "…")))]
        reply = {"say": say[0] if len(say) == 1 else say, "data": data}
        return {key: value for key, value in reply.items() if value}

    def plain(self, name: str) -> str | None:
        """The response's first text, if it needs no template."""
        variant = next(iter(self._nodes.get(name, ())), Node(None))
        if not variant.is_mapping or "{" in variant["text"].text:
            return None
        self._used.add(name)
        return variant["text"].text

    def note_unused(self) -> None:
        for name, node in self._nodes.items():
            if name not in self._used:
                self._project.note("Responses that no imported rule or form says", name)
                node.dismiss()

    def _variants(self, action: str, data: Toml) -> list[str]:
        if action not in self._nodes:
            self._project.note(
                'Custom and built-in actions (the reply says "not ported yet" until you give its '
                "rule an `action`)",
                action,
            )
            return [as_template(f"({action} is not ported yet.)")]
        self._used.add(action)
        variants = list(self._nodes[action])
        general = [each for each in variants if "channel" not in each] or variants
        texts, branches = [], []
        for variant in variants:
            if variant not in general:
                self._project.note("Response variants for one channel", variant.source)
                variant.dismiss()
                continue
            text = self._template(variant["text"] if variant.is_mapping else variant)
            if "condition" in variant:
                branches.append((self._condition(variant["condition"]), text))
            elif text:
                texts.append(text)
            for key in filter(variant.__contains__, _FOR_FRONT_END):
                self._add_data(data, key, variant[key], action)
        if not branches:
            return texts
        return [branching(branches, text) for text in texts or [""]]

    def _add_data(self, data: Toml, key: str, node: Node, action: str) -> None:
        if node and data.setdefault(key, node.value) != node.value:
            self._project.note(f"All but a reply's first `{key}`", node.source)
        if key == "buttons" and any(button["payload"].text.startswith("/") for button in node):
            kind = "/intent payloads (the buttons are kept; have the front end send their titles)"
            self._project.note(kind, action)

    def _condition(self, conditions: Node) -> str:
        tests = []
        for condition in conditions:
            if condition["type"].text in ("slot", ""):
                name = condition["name"].text
                held = slot_variable(name) if name in self._slots else "none"
                tests.append(f"{held} == {condition['value'].value!r}")
        return " and ".join(tests) or "true"

    def _template(self, text: Node) -> str:
        template, done = "", 0
        written = text.text.strip()
        for match in _VARIABLE.finditer(written):
            if match[1] in self._slots:
                template += as_template(written[done : match.start()])
                template += f"{{{{ {slot_variable(match[1])} }}}}"
                done = match.end()
            else:
                self._project.note("Variables that aren't slots (left as they are)", match[0])
        return template + as_template(written[done:])
