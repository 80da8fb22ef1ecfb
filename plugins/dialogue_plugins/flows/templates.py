"""Sandboxed templates and expressions. Only flow files are compiled; what users say is a value."""

import functools
import re
from collections.abc import Callable, Mapping, MutableMapping
from typing import Any, NamedTuple

from jinja2 import TemplateSyntaxError, Undefined, nodes, pass_context
from jinja2.runtime import Context
from jinja2.sandbox import ImmutableSandboxedEnvironment

from dialogue import UserError, fold, suggestion
from dialogue_plugins.flows.formats import FORMATS

_MARKUP = re.compile(r"\{[{%#]")

Variables = Callable[[frozenset[str]], Mapping[str, Any]]
"""Gives the values of the names that a source reads."""


class Names(NamedTuple):
    read: frozenset[str] = frozenset()
    bound: frozenset[str] = frozenset()
    """Those that the source defines itself, as a loop does."""


class State(dict[str, Any]):
    """A dict whose methods are hidden, so that an unset `state.items` is not a method."""


class Confidences(State):
    """By label. One that isn't ranked has none."""

    def __missing__(self, label: str) -> float:
        return 0


class Titled(str):
    """A listed value that prints as its title, and compares as itself."""

    shown: str

    def __str__(self) -> str:
        return self.shown


class _Missing(Undefined):
    """Counts as none, and also as an empty list."""

    def __eq__(self, other: object) -> bool:
        return _is_none(other)

    __hash__ = Undefined.__hash__


def _is_none(value: object) -> bool:
    return value is None or isinstance(value, Undefined)


class _Sandbox(ImmutableSandboxedEnvironment):
    def make_globals(self, d: MutableMapping[str, Any] | None) -> MutableMapping[str, Any]:
        return {**self.globals, **(d or {})}  # Each use copies them, which is slow from a ChainMap.

    def getattr(self, obj: Any, attribute: str) -> Any:
        if isinstance(obj, Confidences) or (isinstance(obj, dict) and attribute in obj):
            return obj[attribute]
        if isinstance(obj, State):
            return self.undefined(obj=obj, name=attribute)
        return super().getattr(obj, attribute)

    def call(self, context: Context, function: Any, /, *args: Any, **kwargs: Any) -> Any:
        if isinstance(function, _Missing) and isinstance(function._undefined_obj, State):
            # Calling it, as in `state.items()`, shows that the method was meant after all.
            function = super().getattr(function._undefined_obj, str(function._undefined_name))
        return super().call(context, function, *args, **kwargs)


def _in_the_turns_language(say: Callable[[Any, str], str]) -> Callable[[Context, Any], str]:
    return pass_context(
        lambda context, value: "" if _is_none(value) else say(value, context["lang"])
    )


class Templates:
    """Checks each source at start-up, but compiles it only when it is first used."""

    def __init__(self, titled: Callable[[Any, str], str]) -> None:
        """`titled` gives a listed value's title in a language."""
        sandbox = _Sandbox(
            undefined=_Missing, finalize=lambda value: "" if value is None else value
        )
        formats = FORMATS | {"titled": titled}
        sandbox.filters |= {name: _in_the_turns_language(say) for name, say in formats.items()}
        sandbox.tests["none"] = _is_none
        sandbox.tests["matching"] = lambda text, pattern: bool(re.search(pattern, fold(text).text))
        self._sandbox = sandbox
        self._template = functools.cache(sandbox.from_string)
        self._expression = functools.cache(sandbox.compile_expression)
        self._names = functools.cache(self._parse)

    def render(self, source: str, variables: Variables) -> str:
        if not _MARKUP.search(source):
            return source
        return self._template(source).render(variables(self._names(source).read))

    def evaluate(self, source: str, variables: Variables) -> Any:
        return self._expression(source)(variables(self._names(f"{{{{ {source} }}}}").read))

    def names(self, source: str, *, expression: bool = False) -> Names:
        """Raises `UserError` if the source is malformed."""
        if not expression:
            return self._names(source) if _MARKUP.search(source) else Names()
        if _MARKUP.search(source):
            raise UserError("write an expression without {{ }}")
        return self._names(f"{{{{ {source} }}}}")

    def _parse(self, source: str) -> Names:
        # Jinja's `meta` module does this by generating code, which takes three times as long.
        try:
            tree = self._sandbox.parse(source)
        except TemplateSyntaxError as error:
            raise UserError(f"{error.message}, in `{source}`") from None
        read: set[str] = set()
        bound = {"loop"}
        for node in tree.find_all(nodes.Node):
            if isinstance(node, nodes.Name):
                (read if node.ctx == "load" else bound).add(node.name)
            elif (
                isinstance(node, nodes.Call)
                and getattr(node.node, "name", "") in self._sandbox.globals
            ):
                bound.add(node.node.name)  # type: ignore[attr-defined]
            elif isinstance(node, nodes.Filter | nodes.Test):
                is_filter = isinstance(node, nodes.Filter)
                known = self._sandbox.filters if is_filter else self._sandbox.tests
                if node.name not in known:
                    hint = suggestion(node.name, list(known))
                    raise UserError(
                        f"unknown {'filter' if is_filter else 'test'} `{node.name}`{hint}"
                    )
        return Names(frozenset(read), frozenset(bound))
