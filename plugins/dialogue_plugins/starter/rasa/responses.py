"""Rasa's responses as templates."""

import re
from collections.abc import Collection, Iterator, Sequence
from typing import Any, NamedTuple

from dialogue_plugins.starter.draft import Toml
from dialogue_plugins.starter.rasa.nodes import Node
from dialogue_plugins.starter.rasa.project import Project

_VARIABLE = re.compile(r"\{([^\n{}]+)\}")
_PAYLOAD = re.compile(r"/([^{@\s]+)")
_FOR_FRONT_END = ("buttons", "image", "custom", "attachment", "elements", "quick_replies")


def slot_variable(name: str) -> str:
    return f"slots[{name!r}]"


def equals(variable: str, value: object) -> str:
    """A test of a slot's value. Rasa compares texts without regard to case."""
    if isinstance(value, str):
        return f"{variable} is string and {variable}.casefold() == {value.casefold()!r}"
    return f"{variable} == {value!r}"


def as_template(text: str) -> str:
    """A template that prints exactly this text."""
    return re.sub(r"\{(?=[{%#]|$)", "{{ '{' }}", text)


def branching(branches: list[tuple[str, str]], otherwise: str) -> str:
    """A template that is the first of these whose test holds."""
    chain = "{% el".join(f"if {test} %}}{template}" for test, template in branches)
    return f"{{% {chain}{{% else %}}{otherwise}{{% endif %}}"


def buttons(project: Project) -> Iterator[tuple[str, str, str]]:
    """The intent, title and source of each button that sends an intent."""
    for variant in (each for node in project.named("responses").values() for each in node):
        for key in filter(variant.__contains__, ("buttons", "quick_replies")):
            for button in variant[key]:
                if "payload" in button and (sent := _PAYLOAD.match(button["payload"].text)):
                    yield sent[1], button["title"].text, button.source


class _Variant(NamedTuple):
    test: str
    """Empty if it has no condition."""
    text: str
    data: Toml
    """As Rasa has it, with `{slot}` still in its strings."""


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
        parts = [(action, turns) for action in actions if (turns := self._in_turn(action))]
        say, data = [], []
        for index in range(max((len(turns) for _, turns in parts), default=0)):
            texts: list[str] = []
            sent: Toml = {}
            for action, turns in parts:
                text, more = turns[index % len(turns)]
                texts.append(text)
                for key, value in more.items():
                    if sent.setdefault(key, value) != value:
                        self._project.note(f"All but a reply's first `{key}`", action)
            say.append("\n".join(filter(None, texts)) or ("…" if sent else ""))
            data.append(sent)
        if not any(say):
            return {}
        reply: Toml = {"say": say[0] if len(say) == 1 else say}
        if any(data):
            reply["data"] = data[0] if all(each == data[0] for each in data) else data
        return reply

    def plain(self, name: str) -> str | None:
        """The response's first text, if it needs no template."""
        variant = next(iter(self._nodes.get(name, ())), Node(None))
        if not variant.is_mapping or "{" in variant["text"].text:
            return None
        self._used.add(name)
        if len(list(self._nodes[name])) > 1 or any(key in variant for key in _FOR_FRONT_END):
            self._project.note("All but the first text of the fallback", name)
            self._nodes[name].dismiss()
        return variant["text"].text

    def note_unused(self) -> None:
        for name, node in self._nodes.items():
            if name not in self._used:
                self._project.note("Responses that no imported rule or form says", name)
                node.dismiss()

    def _in_turn(self, action: str) -> list[tuple[str, Toml]]:
        """The response's texts and data, one pair for each time that it is said."""
        variants = self._variants(action)
        conditional = [each for each in variants if each.test]
        usual = [each for each in variants if not each.test] or [_Variant("", "", {})]
        if not conditional:
            return [(each.text, self._data(each.data)) for each in usual]
        turns = []
        for index in range(max(len(conditional), len(usual))):
            # Rasa picks among all whose conditions hold, so each must get to be tested first.
            first = index % len(conditional)
            order = conditional[first:] + conditional[:first]
            turns.append(self._first_that_holds(order, usual[index % len(usual)]))
        return turns

    def _first_that_holds(self, order: Sequence[_Variant], usual: _Variant) -> tuple[str, Toml]:
        data = {}
        for key in dict.fromkeys(key for each in (*order, usual) for key in each.data):
            chain = [f"{self._expression(v.data.get(key))} if {v.test} else " for v in order]
            data[key] = f"{{{{ {''.join(chain)}{self._expression(usual.data.get(key))} }}}}"
        return branching([(each.test, each.text) for each in order], usual.text), data

    def _variants(self, action: str) -> list[_Variant]:
        if action not in self._nodes:
            self._project.note(
                'Custom and built-in actions (the reply says "not ported yet" until you give its '
                "rule an `action`)",
                action,
            )
            return [_Variant("", as_template(f"({action} is not ported yet.)"), {})]
        self._used.add(action)
        nodes = list(self._nodes[action])
        general = [each for each in nodes if "channel" not in each] or nodes
        variants = []
        for node in nodes:
            if node not in general:
                self._project.note("Response variants for one channel", node.source)
                node.dismiss()
                continue
            text = (node["text"] if node.is_mapping else node).text.strip()
            keys = filter(node.__contains__, _FOR_FRONT_END)
            data = {key: node[key].value for key in keys if node[key]}
            test = self._condition(node["condition"]) if "condition" in node else ""
            if text or data:
                text = text or str(data.get("image", ""))
                variants.append(_Variant(test, self._template(text), data))
        return variants

    def _condition(self, conditions: Node) -> str:
        tests = []
        for condition in conditions:
            if condition["type"].text in ("slot", ""):
                name, value = condition["name"].text, condition["value"].value
                held = slot_variable(name) if name in self._slots else "none"
                tests.append(equals(held, value))
        return " and ".join(tests) or "true"

    def _pieces(self, text: str) -> Iterator[tuple[str, str | None]]:
        """Each run of plain text, and the slot that follows it."""
        done = 0
        for match in _VARIABLE.finditer(text):
            if match[1] in self._slots:
                yield text[done : match.start()], slot_variable(match[1])
                done = match.end()
            elif match[1].isidentifier():  # Other braces are a payload's JSON.
                self._project.note("Variables that aren't slots (left as they are)", match[0])
        yield text[done:], None

    def _template(self, text: str) -> str:
        return "".join(
            as_template(_undoubled(plain, text)) + (f"{{{{ {slot} }}}}" if slot else "")
            for plain, slot in self._pieces(text)
        )

    def _data(self, value: Any) -> Any:
        """The value with a template for each of its strings."""
        if isinstance(value, dict):
            return {key: self._data(item) for key, item in value.items()}
        if isinstance(value, list):
            return [self._data(item) for item in value]
        return self._template(value) if isinstance(value, str) else value

    def _expression(self, value: Any) -> str:
        """An expression that gives the value, with the slots filled in."""
        if isinstance(value, dict):
            pairs = (f"{key!r}: {self._expression(item)}" for key, item in value.items())
            return f"{{ {', '.join(pairs)} }}"
        if isinstance(value, list):
            return f"[{', '.join(map(self._expression, value))}]"
        if not isinstance(value, str):
            return repr(value)
        terms = (
            repr(_undoubled(plain, value)) + (f" ~ {slot}" if slot else "")
            for plain, slot in self._pieces(value)
        )
        return " ~ ".join(terms)


def _undoubled(piece: str, whole: str) -> str:
    """Rasa's docs have a payload's braces doubled, as in `/inform{{"size": "L"}}`."""
    return piece.replace("{{", "{").replace("}}", "}") if re.match(r"/[^{]*\{\{", whole) else piece
