"""An utterance a line in, an answer a line out."""

import sys
from typing import BinaryIO

from dialogue import in_thread, printable
from dialogue.client import AsyncClient, BotError
from dialogue.messages import MAX_MESSAGE, Error, Reply, to_wire
from dialogue.text import json_line


async def answer_lines(endpoint: str, session: str, out: BinaryIO, as_json: bool) -> None:
    # Not sys.stdin: exiting while a thread waits on that buffer's lock aborts the interpreter.
    lines = open(0, "rb", closefd=False)  # noqa: ASYNC230, SIM115
    async with AsyncClient(endpoint, session=session, timeout=None) as client:
        while line := await in_thread(_read_line, lines):
            answer = await _answer(client, line)
            if answer is None:
                continue
            if as_json:
                text = json_line(to_wire(answer))
            elif isinstance(answer, Reply):
                text = printable(" ".join(answer.text.splitlines()))
            else:
                print(f"Error: {answer.message}", file=sys.stderr)
                text = ""  # Keeps the later replies beside their lines.
            try:
                out.write(text.encode() + b"\n")
            except BrokenPipeError:
                return


def _read_line(lines: BinaryIO) -> bytes:
    """The next line, without holding more of an endless one than it takes to refuse it."""
    line = rest = lines.readline(MAX_MESSAGE)
    while rest and not rest.endswith(b"\n"):
        rest = lines.readline(MAX_MESSAGE)
    return line


async def _answer(client: AsyncClient, line: bytes) -> Reply | Error | None:
    if len(line) >= MAX_MESSAGE:
        return Error(code="too_large", message=f"The line has over {MAX_MESSAGE} bytes.")
    try:
        text = line.decode("utf-8-sig").rstrip("\r\n")
        return await client.say(text) if text.strip() else None
    except UnicodeError:
        return Error(code="bad_message", message="The line is not UTF-8.")
    except BotError as refusal:
        return refusal.error
