"""The names under which web sessions are stored, which decide who can reach each."""

import hashlib
import json
import secrets
from typing import Any

from dialogue.messages import Refusal

NAMESPACE = "web:"
"""Put before every session's name, so that the web can't reach any other client's session."""
_LONGEST_NAME = 200 - len(NAMESPACE)
_SHORTEST_SECRET = 32


def named_session(name: Any, key: str = "session") -> str:
    if not isinstance(name, str) or not 0 < len(name) <= _LONGEST_NAME:
        raise Refusal("bad_message", f"`{key}` must be 1 to {_LONGEST_NAME} characters of text.")
    return NAMESPACE + name


def visitor_session(secret: Any) -> str:
    """Stored under a hash, so that a name in a log or a spreadsheet lets no visitor in."""
    if not isinstance(secret, str) or not _SHORTEST_SECRET <= len(secret) <= _LONGEST_NAME:
        lengths = f"{_SHORTEST_SECRET} to {_LONGEST_NAME}"
        raise Refusal("bad_message", f"A visitor's `session` must be {lengths} random characters.")
    return f"{NAMESPACE}visitor-{_digest(secret)}"


def single_turn_session(turn: dict[str, Any]) -> str:
    """One that no name reaches. Only the very same turn, sent again with its `id`, finds it."""
    if turn.get("id") is None:
        return f"web-once:{secrets.token_hex(16)}"
    return f"web-once:{_digest(json.dumps(turn, sort_keys=True))}"


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:32]
