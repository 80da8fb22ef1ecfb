"""Piper is under the GPL, so it runs as a program of its own, which stays loaded."""

import asyncio
import os
import re
import sys
import tempfile
import wave
from contextlib import suppress
from pathlib import Path

from dialogue import UserError
from dialogue_plugins.voice.downloads import fetch
from dialogue_plugins.voice.interfaces import EngineError, Sound

_PATIENCE = 60


class Piper:
    def __init__(self, voice: str = "en_US-ljspeech-medium") -> None:
        """`voice` is a name such as en_US-ljspeech-medium, or an .onnx file."""
        self._model = locate(voice)
        self._folder = tempfile.TemporaryDirectory(prefix="dialogue-piper-")
        self._process: asyncio.subprocess.Process | None = None
        self._lock = asyncio.Lock()

    async def __call__(self, text: str, lang: str) -> Sound:
        async with self._lock:
            try:
                async with asyncio.timeout(_PATIENCE):
                    return await self._synthesise(" ".join(text.split()))
            except BaseException as error:
                await self.aclose()  # Or this sentence's answer would pass for the next one's.
                if isinstance(error, OSError | EOFError | wave.Error):
                    raise EngineError(f"Piper failed: {str(error) or 'it hung'}") from None
                raise

    async def aclose(self) -> None:
        process, self._process = self._process, None
        if process:
            with suppress(ProcessLookupError):
                process.kill()
            await process.wait()

    async def _synthesise(self, line: str) -> Sound:
        """Piper writes a file for each line that it reads, and then logs the file's name."""
        if not self._process or self._process.returncode is not None:
            self._process = await asyncio.create_subprocess_exec(
                *(sys.executable, "-Pm", "piper", "-m", self._model, "-d", self._folder.name),
                stdin=asyncio.subprocess.PIPE,
                stdout=asyncio.subprocess.DEVNULL,
                stderr=asyncio.subprocess.PIPE,
                env=os.environ | {"ORT_DISABLE_TELEMETRY": "1", "PYTHONIOENCODING": "utf-8"},
                start_new_session=True,  # Ctrl-C is ours to handle. It exits when its stdin ends.
            )
        assert self._process.stdin and self._process.stderr
        self._process.stdin.write(line.encode() + b"\n")
        last = b"it stopped"
        async for last in self._process.stderr:
            if last.rstrip().endswith(b".wav"):
                return _take(Path(self._folder.name, Path(os.fsdecode(last.rstrip())).name))
        raise EOFError(last.decode(errors="replace").strip())


def _take(path: Path) -> Sound:
    with wave.open(str(path)) as file:
        path.unlink()
        return Sound(file.readframes(file.getnframes()), file.getframerate())


def locate(voice: str) -> Path:
    if voice.endswith(".onnx"):
        if not Path(voice).exists() or not Path(f"{voice}.json").exists():
            raise UserError(f"A Piper voice needs both {voice} and {voice}.json.")
        return Path(voice).absolute()
    if not (name := re.fullmatch(r"(([a-z]+)_[A-Z]+)-(\w+)-(\w+)", voice)):
        raise UserError(f"{voice} is not a Piper voice's name, such as en_US-ljspeech-medium.")
    file = name.expand(r"\2/\1/\3/\4/\g<0>.onnx")
    return fetch("rhasspy/piper-voices", [file, f"{file}.json"]) / f"{voice}.onnx"
