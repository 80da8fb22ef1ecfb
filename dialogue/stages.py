"""The plugins' part of a turn: tokenize, understand, respond. A failure costs only its stage."""

import asyncio
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import structlog

from dialogue.codec import pack, too_deep
from dialogue.crew import Crew
from dialogue.dispatcher import OnDelta, PluginFailure, Pool
from dialogue.language import guess_language
from dialogue.plugins import tokenizers_for
from dialogue.turn import Json, Response, Timer, Token, Turn, Understanding

log = structlog.get_logger()


class Question(NamedTuple):
    """All that understanding depends on, so that it can be done ahead of the final."""

    text: str
    lang: str
    lang_options: tuple[str, ...]

    @classmethod
    def of(
        cls, text: str, stated: str | None, languages: list[str], current: str | None
    ) -> "Question":
        stated = (stated or "").lower().replace("_", "-").partition("-")[0]
        if stated in languages:
            return cls(text, stated, (stated,))
        lang, options = guess_language(text, languages, current)
        return cls(text, lang, tuple(options))


@dataclass(frozen=True)
class Heard:
    lang: str
    tokens: list[Token] = field(default_factory=list)
    understanding: Understanding = field(default_factory=Understanding)


class BargeIn:
    """How a barge-in reaches a running turn."""

    def __init__(self) -> None:
        self.happened = False
        self.stream: asyncio.Task[Any] | None = None

    def trigger(self) -> None:
        self.happened = True
        if self.stream:
            self.stream.cancel()


class Stages:
    """One turn's calls, with their failures and times."""

    def __init__(self, crew: Crew, **about: Any) -> None:
        self.errors: list[str] = []
        self.timings: dict[str, float] = {}
        self.streamed = ""
        self._crew = crew
        self._about = about

    async def understand(self, question: Question) -> Heard:
        text, lang = question.text, question.lang

        def inside_the_text(spans: list[Any]) -> None:
            if not all(0 <= span.start <= span.end <= len(text) for span in spans):
                raise PluginFailure("returned offsets outside the text")

        tokens = None
        tokenizers = {pool.name: pool for pool in self._having("tokenize")}
        for name in tokenizers_for(lang, {name: p.catalog for name, p in tokenizers.items()}):
            tokens = await self._call(
                tokenizers[name], "tokenize", inside_the_text, text=text, lang=lang
            )
            if tokens is not None:
                break
        for pool in self._having("understand"):
            understanding = await self._call(
                pool,
                "understand",
                lambda understanding: inside_the_text(understanding.slots),
                text=text,
                lang=lang,
                tokens=tokens or [],
                lang_options=question.lang_options,
            )
            if understanding is not None:
                chosen, understanding.lang = understanding.lang, None
                lang = chosen if chosen in question.lang_options else lang
                return Heard(lang, tokens or [], understanding)
        return Heard(lang, tokens or [])

    async def respond(
        self, turn: Turn, barge_in: BargeIn, on_delta: OnDelta
    ) -> tuple[str, Response] | None:
        """The first responder that answers, and its answer. None if all abstain, or on barge-in."""
        limits = self._crew.config.limits

        def stream(text: str) -> None:
            if len(self.streamed) + len(text) > limits.reply:
                raise PluginFailure(f"streamed more than {limits.reply} characters")
            if not barge_in.happened:
                self.streamed += text
                on_delta(text)

        def within_limits(response: Response | str) -> None:
            if len(response if isinstance(response, str) else response.text) > limits.reply:
                raise PluginFailure(f"returned more than {limits.reply} characters")
            if isinstance(response, Response) and (
                response.state or response.timers or response.data
            ):
                kept = [*changed(turn, response), response.data]
                if too_deep(kept) or len(pack(kept)) > limits.state:
                    raise PluginFailure(f"returned state over {limits.state} bytes, or too deep")

        for pool in self._crew.pools.values():
            if barge_in.happened:
                return None
            # A remote plugin that has never connected may be a responder, so its absence is named.
            if pool.hello.hooks and "respond" not in pool.hello.hooks:
                continue
            if not pool.hello.hooks:
                self._fail(pool, "respond", PluginFailure("has no running host"))
                continue
            call = self._call(pool, "respond", within_limits, stream, turn=turn)
            if pool.hello.streams:  # Only generation can be stopped, never an action.
                barge_in.stream = task = asyncio.create_task(call)
                await asyncio.wait([task])
                barge_in.stream = None
                if task.cancelled():
                    return None
                response = task.result()
            else:
                response = await call
            if response is not None or self.streamed:
                if not isinstance(response, Response):
                    response = Response(text=response or "")
                response.text = self.streamed + response.text
                self.errors += response.errors
                return pool.name, response
        return None

    def _having(self, hook: str) -> Iterator[Pool]:
        return (pool for pool in self._crew.pools.values() if hook in pool.hello.hooks)

    async def _call(
        self,
        pool: Pool,
        hook: str,
        check: Callable[[Any], None],
        on_delta: OnDelta | None = None,
        **arguments: Any,
    ) -> Any:
        started = time.perf_counter()
        try:
            result = await pool.call(hook, on_delta, **arguments)
            if result is not None:
                check(result)
            return result
        except PluginFailure as failure:
            self._fail(pool, hook, failure)
            return None
        finally:
            self.clock(f"{hook}:{pool.name}", started)

    def clock(self, stage: str, started: float) -> None:
        spent = (time.perf_counter() - started) * 1000
        self.timings[stage] = round(self.timings.get(stage, 0) + spent, 3)

    def _fail(self, pool: Pool, hook: str, failure: PluginFailure) -> None:
        self.errors.append(f"{pool.name}: {hook} {failure}")
        log.error(f"{hook} {failure}", plugin=pool.name, exception=failure.detail, **self._about)


def changed(turn: Turn, response: Response) -> tuple[Json, list[Timer]]:
    """The session's state and timers after this response."""
    state: Json = {
        key: value for key, value in (turn.state | response.state).items() if value is not None
    }
    kept = [timer for timer in turn.timers if timer.name not in response.cancel_timers]
    timers = {timer.name: timer for timer in (*kept, *response.timers)}
    return state, sorted(timers.values(), key=lambda timer: timer.due)
