"""Crossing between blocking code and the event loop."""

import asyncio
import functools
import queue
import threading
from collections.abc import Callable, Coroutine
from concurrent.futures import Future
from typing import Any, TypeVar

T = TypeVar("T")


class Workers:
    """A pool of daemon threads: unlike the standard one, a call that hangs can't block the exit."""

    def __init__(self, limit: int = 128) -> None:
        self._calls: queue.SimpleQueue[tuple[Future[Any], Callable[[], Any]] | None]
        self._calls = queue.SimpleQueue()
        self._limit = limit
        self._threads: list[threading.Thread] = []
        self._unfinished = 0
        self._lock = threading.Lock()

    async def run(self, function: Callable[..., T], *args: Any) -> T:
        loop = asyncio.get_running_loop()  # First, so that with no loop the call isn't started.
        result: Future[T] = Future()
        self._calls.put((result, functools.partial(function, *args)))
        with self._lock:
            self._unfinished += 1
            if len(self._threads) < min(self._unfinished, self._limit):
                self._threads.append(threading.Thread(target=self._work, daemon=True))
                self._threads[-1].start()
        return await asyncio.wrap_future(result, loop=loop)

    def close(self) -> None:
        for _ in self._threads:
            self._calls.put(None)
        # A daemon thread that is still freeing a model when Python exits aborts the process.
        for thread in () if self._unfinished else self._threads:
            thread.join(1)

    def _work(self) -> None:
        while call := self._calls.get():
            result, function = call
            if result.set_running_or_notify_cancel():
                try:
                    result.set_result(function())
                except StopIteration as error:  # An asyncio future can't hold this one.
                    result.set_exception(RuntimeError(repr(error)))
                except BaseException as error:
                    result.set_exception(error)
            del call, result, function  # Or an idle thread would keep a replaced plugin alive.
            with self._lock:
                self._unfinished -= 1


in_thread = Workers().run
"""Await a blocking function without stalling the event loop."""


def wait_for(coroutine: Coroutine[Any, Any, T]) -> T:
    """Run a coroutine from blocking code, whether or not this thread has a loop of its own."""
    result = asyncio.run_coroutine_threadsafe(coroutine, _background_loop())
    try:
        return result.result()
    finally:
        result.cancel()


@functools.cache
def _background_loop() -> asyncio.AbstractEventLoop:
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, daemon=True).start()
    return loop
