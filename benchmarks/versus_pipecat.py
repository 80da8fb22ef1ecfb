"""From the end of speech to the first sound of the reply: the example bot, and default Pipecat.

    python -m venv pipecat && pipecat/bin/pip install 'pipecat-ai[silero,whisper,piper]'
    python benchmarks/versus_pipecat.py pipecat/bin/python runs/clips

Both take the same sound in real time over AudioSocket, turn about, with the same int8 whisper-base
and Piper voice. Pipecat has no language model: it is handed the bot's reply, and says it at once.
No reply comes twice, so none is in the bot's cache of sound.
"""

import argparse
import asyncio
import socket
import statistics
import struct
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

import numpy as np
from voice_clips import Clips

from dialogue.bot import local_endpoint
from dialogue.client import AsyncClient
from dialogue.messages import Reply
from dialogue_plugins.voice.engines import WHISPER_MODEL
from dialogue_plugins.voice.recognisers.whisper import converted
from dialogue_plugins.voice.speakers.piper import locate

HERE = Path(__file__).parent
# None has a pause in it, at which an early answer would pass for a quick one.
UTTERANCES = [
    "What time is it?",
    "I'd like to book a table.",
    "Four people.",
    "We would like tomorrow.",
    "Seven thirty in the evening.",
    "My name is Anderson.",
    "That's correct.",
    "Set a timer for twenty minutes.",
    "Add milk to my shopping list.",
    "What's the date today?",
    "Thank you very much.",
]
FRAME = 320


class Line:
    """A call that sends 20 ms of 16 kHz sound every 20 ms."""

    async def dial(self, port: int) -> None:
        for _ in range(1200):
            try:
                self._reader, self._writer = await asyncio.open_connection("127.0.0.1", port)
                break
            except OSError:
                await asyncio.sleep(0.1)
        self._writer.write(b"\x01\x00\x10" + bytes(16))
        self._unsent = np.zeros(0, "<i2")
        self._spoke_until, self._sound_at = 0.0, time.monotonic()
        self._first_sound = asyncio.Future()
        self._tasks = asyncio.create_task(self._send()), asyncio.create_task(self._receive())

    async def _send(self) -> None:
        due = time.monotonic()
        while True:
            due += 0.02
            await asyncio.sleep(due - time.monotonic())
            frame, self._unsent = self._unsent[:FRAME], self._unsent[FRAME:]
            if len(frame):
                self._spoke_until = due - 0.02 * (1 - len(frame) / FRAME)
            self._writer.write(b"\x12\x02\x80" + frame.tobytes().ljust(2 * FRAME, b"\0"))

    async def _receive(self) -> None:
        played_up_to = 0.0
        while True:
            _, length = struct.unpack(">BH", await self._reader.readexactly(3))
            samples = np.frombuffer(await self._reader.readexactly(length), "<i2")
            start = max(played_up_to, time.monotonic())
            played_up_to = start + len(samples) / 8000
            if len(loud := np.flatnonzero(abs(samples) > 300)):
                self._sound_at = played_up_to
                if not self._first_sound.done() and not len(self._unsent):
                    self._first_sound.set_result(start + loud[0] / 8000)

    async def wait_after(self, samples: np.ndarray) -> float:
        while (quiet := self._sound_at + 0.9 - time.monotonic()) > 0:  # noqa: ASYNC110
            await asyncio.sleep(quiet)
        self._unsent, self._first_sound = samples, asyncio.Future()
        wait = await asyncio.wait_for(self._first_sound, 60) - self._spoke_until
        await asyncio.sleep(0.7)  # For the rest of the reply to be synthesised.
        return wait


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


async def compare(clips: Clips, ports: list[int], endpoint: str, pipecat: subprocess.Popen) -> None:
    sounds = [await clips.say(text, "en", caller=0) for text in ["Hello there.", *UTTERANCES]]
    await clips.aclose()
    ours, theirs, waits = Line(), Line(), []
    await theirs.dial(ports[1])
    await ours.dial(ports[0])
    async with AsyncClient(endpoint) as watcher:
        await watcher.subscribe(watch=True)
        await asyncio.sleep(3)  # The greeting.
        for text, sound in zip(["(to warm up)", *UTTERANCES], sounds, strict=True):
            first = await ours.wait_after(sound)
            while (
                not isinstance(reply := (await watcher.next_push()).message, Reply) or reply.event
            ):
                pass
            print(" ".join(reply.text.split()), file=pipecat.stdin, flush=True)
            waits.append((first, await theirs.wait_after(sound)))
            print(f"{first * 1000:6.0f} {waits[-1][1] * 1000:6.0f} ms  {text}  →  {reply.text}")
    first, second = (statistics.median(column) for column in zip(*waits[1:], strict=True))
    print(f"Median: dialogue {first * 1000:.0f} ms, Pipecat {second * 1000:.0f} ms", end=", ")
    print(f"ratio {first / second:.2f}")


def main(arguments: argparse.Namespace) -> None:
    ports = [free_port(), free_port()]
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        (folder / "chat").symlink_to(HERE.parent.absolute() / "examples/chat")
        table = f'\n[plugins.voice]\naudiosocket = "127.0.0.1:{ports[0]}"\nsilence = 0\n'
        config = folder / "chat.toml"
        config.write_text((HERE.parent / "examples/chat.toml").read_text() + table)
        models = converted(WHISPER_MODEL), locate("en_US-ljspeech-medium")
        for command in (
            [sys.executable, "-m", "dialogue", "serve", config, "--state", folder / "state"],
            [arguments.python, HERE / "versus_pipecat_server.py", str(ports[1]), *models],
        ):
            log = None if arguments.verbose else subprocess.DEVNULL
            process = subprocess.Popen(command, stdin=subprocess.PIPE, stderr=log, text=True)
            stack.enter_context(process)
            stack.callback(process.terminate)
        endpoint = local_endpoint(folder / "state")
        asyncio.run(compare(Clips(arguments.clips), ports, endpoint, process))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("python", help="of an environment that has Pipecat")
    parser.add_argument("clips", type=Path)
    parser.add_argument("--verbose", action="store_true", help="show the servers' logs")
    main(parser.parse_args())
