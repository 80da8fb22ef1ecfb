"""Understanding a partial while the user is still speaking."""

import asyncio
import time
from typing import Any

from dialogue.hosting.plugin_set import PluginSet
from dialogue.messages import Utterance
from dialogue.turn.analysis import Analysis, Query
from dialogue.turn.stages import Stages

_MOST_SESSIONS = 2000
_SHARE_OF_TIME = 0.25


class PartialCache:
    """Keeps each session's newest partial, and works through them one at a time."""

    def __init__(self) -> None:
        self._waiting: dict[str, tuple[PluginSet, Query]] = {}
        self._done: dict[str, tuple[PluginSet, Query, Analysis]] = {}
        self._languages: dict[str, str] = {}
        self._worker: asyncio.Task[None] | None = None

    def offer(self, plugins: PluginSet, key: str, partial: Utterance) -> None:
        if not partial.text.strip():
            self.take(plugins, key, None)
            return
        languages = plugins.config.languages
        query = Query.of(partial.text, partial.lang, languages, self._languages.get(key))
        if self._done.get(key, ())[:2] == (plugins, query):
            self._waiting.pop(key, None)
            return
        self._waiting[key] = plugins, query
        _trim(self._waiting)
        if not self._worker or self._worker.done():
            self._worker = asyncio.create_task(self._work())

    def take(self, plugins: PluginSet, key: str, query: Query | None) -> Analysis | None:
        """Forget the session's partial, and return its result if it asked the same query."""
        self._waiting.pop(key, None)
        done = self._done.pop(key, None)
        return done[2] if done and done[:2] == (plugins, query) else None

    def note_language(self, key: str, lang: str) -> None:
        """A partial never touches the store, so the session's language is remembered here."""
        self._languages.pop(key, None)
        self._languages[key] = lang
        _trim(self._languages)

    def close(self) -> None:
        self._waiting.clear()
        self._done.clear()
        if self._worker:
            self._worker.cancel()
            self._worker = None

    async def _work(self) -> None:
        while self._waiting:
            key = next(iter(self._waiting))
            plugins, query = self._waiting.pop(key)
            started = time.perf_counter()
            stages = Stages(plugins, partial=True)
            analysis = await stages.understand(query)
            if not stages.errors:
                self._done[key] = plugins, query, analysis
                _trim(self._done)
            # Resting leaves most of the processor to finals, however many partials come.
            await asyncio.sleep(
                min((time.perf_counter() - started) * (1 / _SHARE_OF_TIME - 1), 0.1)
            )


def _trim(recent: dict[str, Any]) -> None:
    if len(recent) > _MOST_SESSIONS:
        del recent[next(iter(recent))]
