"""Tokenizing and understanding as plain functions, for use without a running bot."""

import functools
import inspect
from collections.abc import Coroutine
from typing import Any, TypeVar

from dialogue.api.settings import Context
from dialogue.api.values import Catalog, Token, Understanding
from dialogue.errors import UserError
from dialogue.hosting.loader import Plugin, load_plugin
from dialogue.turn.analysis import Query, analyse, tokenize

T = TypeVar("T")


class LocalPipeline:
    """Starts the tokenizers among these plugins, and with `understand` the understanders too."""

    catalog: Catalog
    """What those plugins offer."""

    def __init__(self, plugins: list[Plugin], *, understand: bool = False) -> None:
        self.catalog = Catalog()
        self._started: dict[str, Plugin] = {}
        self._tokenizers = {p.name: self._start(p) for p in plugins if "tokenize" in p.hooks}
        self.catalog.tokenizer_plugins = list(self._tokenizers)
        self._understanders = [p.name for p in plugins if understand and "understand" in p.hooks]
        for plugin in plugins:
            if plugin.name in self._understanders and plugin.name not in self._started:
                self._start(plugin)

    @classmethod
    def of_bot(cls, context: Context, catalog: Catalog) -> "LocalPipeline":
        """The bot's own tokenizers, for a plugin that has texts of its own to split in `start`."""
        load = functools.partial(load_plugin, context.config, state=context.state)
        return cls([load(name) for name in catalog.tokenizer_plugins])

    def tokenize(self, text: str, lang: str) -> list[Token]:
        """Raises `UserError` if no tokenizer takes the language."""
        tokens = _result(tokenize(text, lang, self._tokenizers, self._call))
        if tokens is None:
            raise UserError(
                f"No tokenizer in this environment takes the language `{lang}`. "
                "Add [plugins.japanese] or [plugins.english] to the config."
            )
        return tokens

    def understand(self, text: str, languages: list[str]) -> Understanding:
        """The text's labels and slots, and as its `lang` which of the languages it is in."""
        query = Query.of(text, None, languages, None)
        analysis = _result(analyse(query, self._tokenizers, self._understanders, self._call))
        analysis.understanding.lang = analysis.lang
        return analysis.understanding

    def close(self) -> None:
        """Stop the plugins."""
        for plugin in self._started.values():
            plugin.call_now("stop")

    def _start(self, plugin: Plugin) -> Catalog:
        offered: Catalog = plugin.call_now("start", catalog=self.catalog) or Catalog()
        self.catalog = self.catalog.merged(offered)
        self._started[plugin.name] = plugin
        return offered

    async def _call(self, name: str, hook: str, **arguments: Any) -> Any:
        plugin = self._started[name]
        result = plugin.bind(hook, arguments)()
        if not inspect.iscoroutine(result):
            return result
        # Most async hooks never wait, and a trip to the loop costs more than they do. These two
        # change nothing, so one that does need a loop can start again there.
        try:
            return _result(result)
        except RuntimeError:
            return plugin.call_now(hook, **arguments)


def _result(coroutine: Coroutine[Any, Any, T]) -> T:
    """The result of a coroutine that doesn't wait."""
    try:
        coroutine.send(None)
    except StopIteration as finished:
        result: T = finished.value
        return result
    coroutine.close()
    raise RuntimeError("it needs an event loop")
