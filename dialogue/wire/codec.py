"""Bytes to checked requests, and values to bytes."""

from typing import Any, get_args

import msgpack
from pydantic import BaseModel, ValidationError

from dialogue.config import Limits
from dialogue.messages import (
    MAX_MESSAGE,
    EventRequest,
    Message,
    Parse,
    Refusal,
    Request,
    Utterance,
    is_partial,
)

MAX_DEPTH = 32
MAX_ITEMS = 4096

_REQUESTS = {model.model_fields["type"].default: model for model in get_args(Request)}


def pack(value: Any) -> bytes:
    packed: bytes = msgpack.packb(value, default=_plain, buf_size=4096)
    return packed


def _plain(value: Any) -> Any:
    if isinstance(value, BaseModel):
        return value.__pydantic_serializer__.to_python(value, warnings=False)
    raise TypeError(f"{type(value).__name__} is not a JSON value")


def unpack_request(payload: bytes) -> dict[Any, Any]:
    if len(payload) > MAX_MESSAGE:
        raise Refusal("too_large", f"A message may have at most {MAX_MESSAGE} bytes.")
    try:
        # Without these limits a few bytes of nested headers can claim megabytes.
        fields = msgpack.unpackb(payload, max_array_len=MAX_ITEMS, max_map_len=MAX_ITEMS)
    except (ValueError, OverflowError):
        fields = None
    if not isinstance(fields, dict):
        hint = " This looks like JSON." if payload.startswith(b"{") else ""
        raise Refusal(
            "bad_message",
            "A message must be one msgpack map with string keys, UTF-8 text and at most "
            f"{MAX_ITEMS} items in any list or map.{hint}",
        )
    return fields


def parse_request(fields: dict[Any, Any], limits: Limits) -> Request:
    kind = fields.get("type")
    if not isinstance(kind, str) or kind not in _REQUESTS:
        raise Refusal("bad_message", f"`type` must be one of: {', '.join(_REQUESTS)}.")
    for key in ("metadata", "data") if kind == "event" else ("metadata",):
        if fields.get(key):
            _check_free_form(key, fields[key], limits)
    try:
        given = {key: value for key, value in fields.items() if value is not None}
        request: Request = _REQUESTS[kind].model_validate(given)
    except ValidationError as error:
        raise Refusal("bad_message", _explain(error)) from None
    if isinstance(request, Utterance | Parse):
        _check_text(request.text, limits, may_be_empty=is_partial(fields))
    if isinstance(request, Utterance):
        for alternative in request.alternatives:
            _check_text(alternative.text, limits, may_be_empty=True)
    return request


def content(request: Message) -> str:
    """What must be the same for a turn to count as sent again."""
    if isinstance(request, EventRequest):
        return request.event.model_dump_json()
    return request.text if isinstance(request, Utterance) else '{"type":"reset"}'


def too_deep(value: Any) -> bool:
    level = [value]
    for _ in range(MAX_DEPTH):
        level = [
            inner
            for outer in level
            if isinstance(outer, dict | list)
            for inner in (outer.values() if isinstance(outer, dict) else outer)
        ]
        if not level:
            return False
    return True


def _check_text(text: str, limits: Limits, *, may_be_empty: bool) -> None:
    if len(text) > limits.utterance:
        raise Refusal(
            "too_large",
            f"The utterance has {len(text)} characters; the limit is {limits.utterance}.",
        )
    if not may_be_empty and not text.strip():
        raise Refusal("empty", "The utterance is empty.")


def _check_free_form(key: str, value: Any, limits: Limits) -> None:
    try:
        fits = len(pack(value)) <= limits.data and not too_deep(value)
    except ValueError:  # Too deep even to pack.
        fits = False
    if not fits:
        raise Refusal(
            "too_large", f"`{key}` may have at most {limits.data} bytes and {MAX_DEPTH} levels."
        )


def _explain(error: ValidationError) -> str:
    problem = error.errors(include_input=False)[0]
    key = problem["loc"][:1] if problem["loc"][:1] != ("alternatives",) else problem["loc"][:3]
    hint = ""
    if key[-1:] == ("confidence",):
        hint = " A recogniser's raw score goes in an alternative's `score`."
    return f"`{'.'.join(map(str, key))}`: {problem['msg']}.{hint}"
