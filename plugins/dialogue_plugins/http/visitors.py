"""What a visitor to a public page, who has no token, may send and be told."""

from typing import Any

from dialogue.messages import Refusal

RATE = 20
"""Messages a second from one address, unless `rate` is set."""
SOCKETS = 50
"""WebSockets from one address. Many people may share one, behind an office's or a carrier's NAT."""
_PRIVATE_CAUSES = ("store_failed", "internal")


def checked(message: dict[str, Any]) -> dict[str, Any]:
    """Plugins may trust events and metadata to come from the owner's own programs."""
    if message.get("type") == "event" and message.get("name") != "feedback":
        raise Refusal("refused", "A visitor may send no event but `feedback`.")
    metadata = message.get("metadata")
    zone = metadata.get("timezone") if isinstance(metadata, dict) else None
    return message | {"metadata": {"timezone": zone} if isinstance(zone, str) else {}}


def shown(answer: dict[str, Any]) -> dict[str, Any]:
    """Without what it says of the server's insides."""
    if answer.get("code") in _PRIVATE_CAUSES:
        return answer | {"message": "The bot couldn't complete this turn."}
    return {key: value for key, value in answer.items() if key not in ("errors", "timings")}
