"""Bytes from stdin or a recogniser's socket, and the lines in them."""

import asyncio
import codecs
import os
import re
from collections.abc import AsyncIterator

from dialogue import UserError, in_thread
from dialogue_plugins.voice.interfaces import Hypothesis
from dialogue_plugins.voice.transports.terminal import note

LIMIT = 1 << 18
"""The longest line or message that a bridge holds."""
CHUNK = 1 << 14
_DECORATION = re.compile(r"\x1b\[[0-9;]*[mK]|\x00")
"""Terminal colours and padding."""

Chunks = AsyncIterator[bytes]


async def stdin() -> Chunks:
    while chunk := await in_thread(os.read, 0, CHUNK):
        yield chunk


async def received(reader: asyncio.StreamReader) -> Chunks:
    while chunk := await reader.read(CHUNK):
        yield chunk


async def decoded(chunks: Chunks, encoding: str = "utf-8") -> AsyncIterator[str]:
    """Bytes that don't fit the encoding become U+FFFD, for which the bridge skips a final."""
    decoder = codecs.getincrementaldecoder(encoding)(errors="replace")
    try:
        async for chunk in chunks:
            yield decoder.decode(chunk)
        yield decoder.decode(b"", final=True)
    except UnicodeError as error:  # UTF-16 without its byte order mark, say.
        raise UserError(f"The input is not {encoding}: {error}") from None


async def lines(chunks: Chunks, encoding: str) -> AsyncIterator[str]:
    """Each line that isn't blank. One that is too long comes out as U+FFFD."""
    line, too_long = "", False
    async for text in _ending_in_newline(decoded(chunks, encoding)):
        *ended, rest = re.split(r"[\r\n]", text)
        for end in ended:
            if too_long or len(line) + len(end) > LIMIT:
                note(f"Skipped a line of over {LIMIT} characters.")
                yield "\ufffd"
            elif whole := (line + end).lstrip("\ufeff").strip():
                yield whole
            line, too_long = "", False
        line += rest
        if len(line) > LIMIT:
            line, too_long = "", True


async def _ending_in_newline(texts: AsyncIterator[str]) -> AsyncIterator[str]:
    async for text in texts:
        yield text
    yield "\n"


async def plain_lines(chunks: Chunks, encoding: str) -> AsyncIterator[Hypothesis]:
    async for line in lines(chunks, encoding):
        yield Hypothesis(_DECORATION.sub("", line))
