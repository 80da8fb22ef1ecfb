"""Speaking replies through a command, and taking turns with the user."""

import asyncio
import math
import os
import shlex
import shutil
import signal
import time
from contextlib import suppress

from dialogue import UserError
from dialogue.messages import Reply
from dialogue_plugins.asr.hypothesis import note

_MOST_HELD = 10
"""Seconds that a reply waits for the user to finish."""
_CHARACTERS_A_SECOND = {"ja": 6, "zh": 4, "ko": 6}
"""A speech command reports no progress, so how much it has said is judged by time."""


class Voice:
    def __init__(self, command: str | None, *, mutes: bool, settle: float) -> None:
        self._command = [] if command is None else _parse(command)
        self._mutes = mutes
        self._settle = settle
        self._replies: asyncio.Queue[Reply] = asyncio.Queue(64)
        self._user_is_quiet = asyncio.Event()
        self._user_is_quiet.set()
        self._deaf_until = 0.0
        self._saying: tuple[Reply, float, asyncio.Task[None]] | None = None

    @property
    def deaf(self) -> bool:
        """Whether the microphone may be picking up the bot itself."""
        return self._mutes and time.monotonic() < self._deaf_until

    def user_started(self) -> None:
        self._user_is_quiet.clear()

    def user_stopped(self) -> None:
        self._user_is_quiet.set()

    async def say(self, reply: Reply) -> None:
        if self._command and (reply.speech or reply.text).strip():
            await self._replies.put(reply)

    def interrupt(self) -> tuple[Reply, int] | None:
        """Stop speaking. Returns the last reply that was cut, and how much of it was said."""
        if not self._saying:
            return None
        (reply, started, task), self._saying = self._saying, None
        task.cancel()
        said = int((time.monotonic() - started) * _CHARACTERS_A_SECOND.get(reply.lang, 14))
        while not self._replies.empty():
            reply, said = self._replies.get_nowait(), 0
            self._replies.task_done()
        return reply, said

    async def finish(self) -> None:
        await self._replies.join()

    async def run(self) -> None:
        while True:
            reply = await self._replies.get()
            with suppress(TimeoutError):
                async with asyncio.timeout(_MOST_HELD):
                    await self._user_is_quiet.wait()
            self._deaf_until = math.inf
            async with asyncio.TaskGroup() as group:
                self._saying = reply, time.monotonic(), group.create_task(self._speak(reply))
            self._saying, self._deaf_until = None, time.monotonic() + self._settle
            self._replies.task_done()

    async def _speak(self, reply: Reply) -> None:
        text, name = reply.speech or reply.text, self._command[0]
        lang = reply.lang if reply.lang.isalpha() else ""
        try:
            process = await asyncio.create_subprocess_exec(
                *(word.replace("{lang}", lang) for word in self._command),
                stdin=asyncio.subprocess.PIPE,
                stdout=2,
                start_new_session=True,  # So that a whole pipeline can be stopped.
            )
        except OSError as error:
            note(f"Can't run {name}: {error.strerror}")
            return
        try:
            async with asyncio.timeout(30 + len(text) / 2):
                await process.communicate(text.encode() + b"\n")
            if process.returncode:
                note(f"{name} failed with status {process.returncode}.")
        except TimeoutError:
            note(f"{name} hung, and was stopped.")
        finally:
            if process.returncode is None:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
                await process.wait()


def _parse(command: str) -> list[str]:
    try:
        words = shlex.split(command)
    except ValueError as error:
        raise UserError(f"--speak: {error}.") from None
    if {"|", ">", ">>", "&&"} & set(words):
        raise UserError(f"--speak uses no shell. For one, write: sh -c {shlex.quote(command)}")
    if not words or not shutil.which(words[0]):
        raise UserError(f"--speak: there is no program `{''.join(words[:1])}`.")
    return words
