import os
import queue
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from tests.bots import PATIENCE

CLIPS = Path(__file__).with_name("clips")


class RunningBridge:
    """`dialogue asr ...` in a process of its own."""

    def __init__(self, *arguments, stdin=subprocess.PIPE):
        command = [sys.executable, "-m", "dialogue", "asr", *map(str, arguments)]
        pipes = {"stdin": stdin, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        self.process = subprocess.Popen(command, env=os.environ | {"PYTHONUTF8": "1"}, **pipes)
        self._replies, self._notes = _lines(self.process.stdout), _lines(self.process.stderr)
        self.notes = []

    def write(self, data):
        self.process.stdin.write(data.encode() if isinstance(data, str) else data)
        self.process.stdin.flush()

    def reply(self):
        return self._replies.get(timeout=5 * PATIENCE)

    def wait_for_note(self, words):
        while (line := self._notes.get(timeout=5 * PATIENCE)) is not None:
            self.notes.append(line)
            if words in line:
                return line
        raise AssertionError(f"no {words!r} in {self.notes}")

    def finish(self, data=b"", status=0):
        """End its input, and return the replies not yet read."""
        if self.process.stdin:
            self.write(data)
            self.process.stdin.close()
        replies = list(iter(self.reply, None))
        self.notes += iter(self._notes.get, None)
        assert self.process.wait(PATIENCE) == status, self.notes
        assert not any("Traceback" in line or "Warning" in line for line in self.notes), self.notes
        return replies


def _lines(pipe):
    lines = queue.SimpleQueue()

    def read():
        with pipe:
            for line in pipe:
                lines.put(line.decode().rstrip("\n"))
        lines.put(None)

    threading.Thread(target=read, daemon=True).start()
    return lines


@pytest.fixture
def start_bridge():
    started = []

    def start(*arguments, **options):
        started.append(RunningBridge(*arguments, **options))
        return started[-1]

    yield start
    for bridge in started:
        bridge.process.terminate()
        bridge.process.wait(PATIENCE)


async def chunks(data, size=1 << 14):
    data = data.encode() if isinstance(data, str) else data
    for start in range(0, len(data), size):
        yield data[start : start + size]


async def collected(iterator):
    return [item async for item in iterator]
