"""Speaking through a command that plays the sound itself."""

import asyncio
import os
import shlex
import shutil
import signal
import time
from contextlib import suppress

from dialogue import UserError
from dialogue_plugins.voice.interfaces import EngineError
from dialogue_plugins.voice.playback import Passage, Playback

_CHARACTERS_A_SECOND = {"ja": 6, "zh": 4, "ko": 6}
"""A speech command reports no progress, so how much it has said is judged by time."""


class CommandPlayback(Playback):
    by_sentence = False

    def __init__(self, command: str) -> None:
        super().__init__()
        self._command = _parse(command)
        self._process: asyncio.subprocess.Process | None = None
        self._since: float | None = None
        """When the command started or went on, while it is running."""

    def hold(self) -> None:
        super().hold()
        if self._since and self._queue:
            self._signal(signal.SIGSTOP)
            passage, seconds, self._since = self._queue[0], time.monotonic() - self._since, None
            said = seconds * _CHARACTERS_A_SECOND.get(passage.lang, 14)
            passage.progress = min(passage.progress + said / len(passage.text), 1)

    def release(self) -> None:
        super().release()
        if self._process and not self._since:
            self._signal(signal.SIGCONT)
            self._since = time.monotonic()

    def _signal(self, number: int) -> None:
        if self._process and self._process.returncode is None:
            with suppress(ProcessLookupError):
                os.killpg(self._process.pid, number)

    async def _say(self, passage: Passage) -> None:
        await self._take_floor()
        name, lang = self._command[0], passage.lang if passage.lang.isalpha() else ""
        try:
            self._process = process = await asyncio.create_subprocess_exec(
                *(word.replace("{lang}", lang) for word in self._command),
                stdin=asyncio.subprocess.PIPE,
                stdout=2,
                start_new_session=True,  # So that a whole pipeline can be stopped.
            )
        except OSError as error:
            raise EngineError(f"Can't run {name}: {error.strerror}") from None
        self._since = time.monotonic()
        try:
            async with asyncio.timeout(30 + len(passage.text) / 2):
                await process.communicate(passage.text.encode() + b"\n")
        except TimeoutError:
            raise EngineError(f"{name} hung, and was stopped.") from None
        finally:
            self._signal(signal.SIGKILL)
            self._process = self._since = None
            await process.wait()
        if process.returncode:
            raise EngineError(f"{name} failed with status {process.returncode}.")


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
