"""A reply as LINE's message objects, within LINE's limits."""

import re
from collections.abc import Iterator
from typing import Any

from dialogue import Option
from dialogue.messages import Reply

LONGEST_TEXT = 5000
"""In UTF-16 units, so an emoji counts as two."""
MOST_QUICK_REPLIES = 13
LONGEST_LABEL = 20
LONGEST_ACTION_TEXT = 300

Message = dict[str, Any]


def text_messages(text: str) -> list[Message]:
    return [{"type": "text", "text": piece} for piece in split(text) if piece.strip()]


def reply_messages(reply: Reply, chat: str) -> list[Message]:
    messages = text_messages(reply.text)
    options = reply.expects.options if reply.expects else []
    # A group's postback doesn't say who sent it, so there a button can only say its title.
    is_user = chat.startswith("U")
    if is_user:
        options = [*_buttons(reply), *options]
    actions = {each.title: _action(each, is_user) for each in options if each.title.strip()}
    if messages and actions:
        items = [{"type": "action", "action": action} for action in actions.values()]
        messages[-1]["quickReply"] = {"items": items[:MOST_QUICK_REPLIES]}
    return messages


def split(text: str) -> Iterator[str]:
    """Pieces that each fit a message, and join to the text."""
    while text:
        piece = _cut(text, LONGEST_TEXT)
        if piece != text:
            # At the last end of a sentence, or else of a word, in the piece's second half.
            for ending in (r"[\n。！？]|[.!?]\s", r"\s"):
                if ends := list(re.compile(ending).finditer(piece, len(piece) // 2)):
                    piece = piece[: ends[-1].end()]
                    break
        yield piece
        text = text[len(piece) :]


def _cut(text: str, units: int) -> str:
    return text[:units].encode("utf-16-le")[: 2 * units].decode("utf-16-le", "ignore")


def _buttons(reply: Reply) -> Iterator[Option]:
    buttons = (reply.data or {}).get("buttons")
    for button in buttons if isinstance(buttons, list) else ():
        if isinstance(button, dict) and "title" in button:
            yield Option(title=str(button["title"]), payload=str(button.get("payload") or ""))


def _action(option: Option, may_post_back: bool) -> Message:
    title, payload = option.title, option.payload
    label = title if len(title) <= LONGEST_LABEL else title[: LONGEST_LABEL - 1] + "…"
    said = _cut(title, LONGEST_ACTION_TEXT)
    if may_post_back and payload and _cut(payload, LONGEST_ACTION_TEXT) == payload:
        return {"type": "postback", "label": label, "data": payload, "displayText": said}
    return {"type": "message", "label": label, "text": said}
