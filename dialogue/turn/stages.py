"""The chain of plugins: tokenize, understand, refine, respond, revise.

A plugin's failure costs only its own stage.
"""

import asyncio
import time
from collections.abc import Callable
from typing import Any

import structlog

from dialogue.api.values import Json, Response, Timer, Turn, Understanding
from dialogue.hosting.dispatcher import HostPool, NoHost, OnDelta, PluginFailure
from dialogue.hosting.plugin_set import PluginSet
from dialogue.turn.analysis import Analysis, Query, analyse
from dialogue.turn.fallback import apology, fallback
from dialogue.turn.job import BargeIn
from dialogue.turn.streaming import SentenceStream
from dialogue.wire.codec import pack, too_deep

log = structlog.get_logger()


class _OverLimit(PluginFailure):
    """The plugin did answer, and may have acted, so no other may answer in its place."""


class Stages:
    """One turn's calls, with their failures and times."""

    def __init__(self, plugins: PluginSet, **about: Any) -> None:
        self.errors: list[str] = []
        self.timings: dict[str, float] = {}
        self.streamed = ""
        """The part of the reply that has been sent."""
        self.lacked_host = False
        self.config = plugins.config
        self.plugins = plugins
        self._about = about
        self._over_limit = False

    async def understand(self, query: Query) -> Analysis:
        async def call(name: str, hook: str, **arguments: Any) -> Any:
            pool = self.plugins.pools[name]
            return await self._call(pool, hook, _inside(query.text), **arguments)

        tokenizers = {pool.name: pool.catalog for pool in self.plugins.having("tokenize")}
        understanders = [pool.name for pool in self.plugins.having("understand")]
        return await analyse(query, tokenizers, understanders, call)

    async def refine(self, turn: Turn, *, fixed_language: bool) -> None:
        pools = self.plugins.having("refine", even_unused=not turn.final) if turn.text else []
        # Those that find values go before those that give the values to slots.
        for pool in sorted(pools, key=lambda pool: not pool.catalog.slot_types):
            if turn.plain_intent in pool.catalog.plain_intents:
                continue
            if refined := await self._call(pool, "refine", _inside(turn.text), turn=turn):
                if refined.lang in self.config.languages and not fixed_language:
                    turn.lang = refined.lang
                turn.understanding, refined.lang = refined, None

    async def respond(
        self, turn: Turn, barge_in: BargeIn, on_delta: OnDelta
    ) -> tuple[str, Response] | None:
        """The first responder that answers, and its revised answer. None if there is none."""
        for pool in self.plugins.pools.values():
            if barge_in.happened:
                return None
            if not pool.hello.hooks:  # A remote plugin that has never connected may be a responder.
                self._fail(pool, "respond", NoHost())
            if "respond" not in pool.hello.hooks:
                continue
            if pool.hello.streams:  # Only generation can be stopped, never an action.
                response = await barge_in.stoppable(self._stream(pool, turn, barge_in, on_delta))
            elif response := await self._ask(pool, turn):
                response = await self.revise(turn, response)
            if response:
                return pool.name, response
            if self._over_limit:
                return "fallback", await self.revise(turn, apology(self.config, turn, "unsaved"))
        return None

    async def fall_back(self, turn: Turn, *, unclear: bool = False) -> tuple[str, Response]:
        """The revised last resort, for a turn that no responder has answered."""
        response = fallback(self.config, turn, unclear, bool(self.errors))
        return "fallback", await self.revise(turn, response)

    async def revise(self, turn: Turn, response: Response) -> Response:
        """If a reviser fails, what the response did stands, and an apology is said in its place."""
        return await self._revised(turn, response) or self._withheld(turn, response)

    async def _revised(self, turn: Turn, response: Response) -> Response | None:
        for pool in self.plugins.having("revise"):
            failures = len(self.errors)
            check = self._within_limits(turn)
            revised = await self._call(pool, "revise", check, turn=turn, response=response)
            if len(self.errors) > failures:
                return None
            if isinstance(revised, str) and revised != response.text:
                # The old `speech` would say aloud what was just taken out.
                response = response.model_copy(update={"text": revised, "speech": None})
            elif isinstance(revised, Response):
                response = revised
        return response

    def _withheld(self, turn: Turn, response: Response) -> Response:
        return apology(self.config, turn, "failed").model_copy(
            update={key: getattr(response, key) for key in ("state", "timers", "cancel_timers")}
        )

    async def _ask(
        self, pool: HostPool, turn: Turn, on_delta: OnDelta | None = None
    ) -> Response | None:
        result = await self._call(pool, "respond", self._within_limits(turn), on_delta, turn=turn)
        response: Response | None = Response(text=result) if isinstance(result, str) else result
        self.errors += response.errors if response else []
        return response

    async def _stream(
        self, pool: HostPool, turn: Turn, barge_in: BargeIn, on_delta: OnDelta
    ) -> Response | None:
        def send(text: str) -> None:
            if text and not barge_in.happened:
                self.streamed += text
                on_delta(text)

        async def revise(sentence: str) -> str | None:
            revised = await self._revised(turn, Response(text=sentence))
            return revised.text if revised else None

        revising = bool(self.plugins.having("revise"))
        stream = SentenceStream(send, revise if revising else None, self.config.limits.reply)
        async with asyncio.TaskGroup() as group:
            group.create_task(stream.run())
            response = await self._ask(pool, turn, stream.add)
            stream.end()
        if not (response or stream.length):
            return None
        last = (response or Response(text="")).model_copy(update={"text": stream.rest})
        last = self._withheld(turn, last) if stream.failed else await self.revise(turn, last)
        return last.model_copy(update={"text": self.streamed + last.text})

    def _within_limits(self, turn: Turn) -> Callable[[Response | str], None]:
        limits = self.config.limits

        def check(response: Response | str) -> None:
            if len(response if isinstance(response, str) else response.text) > limits.reply:
                raise _OverLimit(f"returned more than {limits.reply} characters")
            if isinstance(response, Response) and (
                response.state or response.timers or response.data or response.expects
            ):
                kept = [*apply_response(turn, response), response.data, response.expects]
                if too_deep(kept) or len(pack(kept)) > limits.state:
                    raise _OverLimit(f"returned state over {limits.state} bytes, or too deep")

        return check

    async def _call(
        self,
        pool: HostPool,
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

    def _fail(self, pool: HostPool, hook: str, failure: PluginFailure) -> None:
        self.lacked_host |= isinstance(failure, NoHost)
        self._over_limit |= isinstance(failure, _OverLimit)
        self.errors.append(f"{pool.name}: {hook} {failure}")
        log.error(f"{hook} {failure}", plugin=pool.name, exception=failure.detail, **self._about)


def _inside(text: str) -> Callable[[Any], None]:
    """Checks that tokens, or an understanding's slots and requests, point into the text."""

    def check(result: Any) -> None:
        whole = isinstance(result, Understanding)
        spans = [(each.start, each.end) for each in (result.slots if whole else result)]
        spans += result.requests if whole else []
        if not all(0 <= start <= end <= len(text) for start, end in spans):
            raise PluginFailure("returned offsets outside the text")

    return check


def apply_response(turn: Turn, response: Response) -> tuple[Json, list[Timer]]:
    """The session's state and timers after this response."""
    state: Json = {
        key: value for key, value in (turn.state | response.state).items() if value is not None
    }
    kept = [timer for timer in turn.timers if timer.name not in response.cancel_timers]
    timers = {timer.name: timer for timer in (*kept, *response.timers)}
    return state, sorted(timers.values(), key=lambda timer: timer.due)
