"""Wyoming's events. Its own package would believe whatever length a header claims."""

import asyncio
import json
from typing import Annotated, Any, NamedTuple

from pydantic import BaseModel, Field

LIMIT = 1 << 18
"""Bytes of an event's data."""
_MOST_SOUND = 1 << 24
"""Bytes of its payload. A speech server may send a whole sentence in one."""


class Data(BaseModel):
    """The fields that we read, of any event."""

    text: str = ""
    language: str | None = None
    context: dict[str, Any] | None = None
    rate: int | None = None
    width: int | None = None
    channels: int | None = None


class Event(NamedTuple):
    type: str
    data: Data
    payload: bytes


class _Header(BaseModel):
    type: str
    data: dict[str, Any] | None = None
    data_length: Annotated[int, Field(ge=0, le=LIMIT)] | None = None
    payload_length: Annotated[int, Field(ge=0, le=_MOST_SOUND)] | None = None


async def read_event(reader: asyncio.StreamReader) -> Event:
    """Raises `EOFError` if the peer has gone, and `ValueError` for garbage or an `error`."""
    try:
        header = _Header.model_validate_json(await reader.readuntil())
        fields = header.data or {}
        if header.data_length:
            more = Data.model_validate_json(await reader.readexactly(header.data_length))
            fields |= more.model_dump(exclude_unset=True)
        data = Data.model_validate(fields)
    except (ValueError, asyncio.LimitOverrunError):
        raise ValueError(f"sent what is not a Wyoming event of up to {LIMIT} bytes.") from None
    if header.type == "error":
        raise ValueError(f"reported an error: {data.text[:200]}")
    return Event(header.type, data, await reader.readexactly(header.payload_length or 0))


async def write_event(
    writer: asyncio.StreamWriter, kind: str, data: dict[str, Any], payload: bytes = b""
) -> None:
    # The data follows the header, since a reader's limit on a line is only 64 KiB.
    body = json.dumps(data).encode()
    header = {"type": kind, "data_length": len(body), "payload_length": len(payload)}
    writer.write(json.dumps(header).encode() + b"\n" + body + payload)
    await writer.drain()
