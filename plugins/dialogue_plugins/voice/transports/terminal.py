"""A conversation's text in a terminal. Only replies go to stdout."""

import os
import sys
from collections.abc import AsyncIterator
from dataclasses import dataclass

from dialogue import printable
from dialogue.messages import Error, Reply, to_wire
from dialogue.text import json_line
from dialogue_plugins.voice.interfaces import RATE, Heard, Hypothesis, Sound, Trouble


@dataclass
class Terminal:
    """A transport with no loudspeaker."""

    source: AsyncIterator[Sound | Hypothesis]
    as_json: bool = False
    rate: int = RATE

    def receive(self) -> AsyncIterator[Sound | Hypothesis]:
        return self.source

    async def play(self, pcm: bytes) -> None:
        pass

    async def show(self, message: Heard | Reply | Error | Trouble) -> None:
        match message:
            case Heard(final=True) if not self.as_json:
                note(f"> {message.text[:1000]}")
            case Trouble():
                note(message.text)
            case Reply() | Error() if self.as_json:
                _print(json_line(to_wire(message)))
            case Error():
                note(f"Error: {message.message}")
            case Reply() if message.text:
                _print(printable(" ".join(message.text.splitlines())))


def note(message: str) -> None:
    """Tell whoever runs the program."""
    print(printable(message), file=sys.stderr, flush=True)


def _print(line: str) -> None:
    data = line.encode() + b"\n"
    while data:  # Unbuffered, so that a reader who has gone leaves nothing to flush at exit.
        data = data[os.write(1, data) :]
