"""The REST routes that front ends written for Rasa call."""

from typing import Any

from pydantic_core import to_json
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response

from dialogue.messages import Refusal
from dialogue_plugins.http.relay import Fields, Relay, read_json
from dialogue_plugins.http.sessions import named_session, single_turn_session


class Rest:
    def __init__(self, relay: Relay, body_limit: int) -> None:
        self._relay = relay
        self._body_limit = body_limit

    async def webhook(self, request: Request) -> Response:
        body = await self._read(request, "message")
        turn = {key: body.get(key) for key in ("id", "lang", "metadata")}
        turn |= {"type": "utterance", "text": body["message"]}
        session = _senders_session(body) or single_turn_session(turn)
        if body["message"] == "/restart":
            await self._relay.ask({"type": "reset", "session": session, "id": turn["id"]})
            messages = []
        else:
            reply = await self._relay.ask(turn | {"session": session})
            recipient = "default" if body.get("sender") is None else body["sender"]
            messages = [{"recipient_id": recipient, **message} for message in _messages(reply)]
        if request.scope["query_string"] and request.query_params.get("stream") in ("true", "True"):
            lines = b"".join(to_json(message) + b"\n" for message in messages)
            return Response(lines, media_type="text/event-stream")  # Rasa's label for JSON Lines.
        return Response(to_json(messages), media_type="application/json")

    async def parse(self, request: Request) -> Response:
        body = await self._read(request, "text")
        question = {"type": "parse", "text": body["text"], "lang": body.get("lang"), "final": True}
        parsed = await self._relay.ask(question | {"session": _senders_session(body)})
        if parsed["errors"]:
            raise HTTPException(502, "; ".join(parsed["errors"]))
        return Response(to_json(_parse_result(body["text"], parsed)), media_type="application/json")

    async def _read(self, request: Request, text_key: str) -> Fields:
        """The JSON body, which must have text under this key."""
        body, more = bytearray(), True
        size = int(request.headers.get("content-length", 0))
        while more and size <= self._body_limit:
            event = await request.receive()
            if event["type"] == "http.disconnect":
                raise Refusal("bad_message", "The body was cut off.")
            body += event["body"]
            more, size = event["more_body"], max(size, len(body))
        if size > self._body_limit:
            raise Refusal("too_large", f"A body may have at most {self._body_limit} bytes.")
        fields = read_json(bytes(body))
        if not isinstance(fields.get(text_key), str):
            raise Refusal("bad_message", f"The body needs `{text_key}`, as a string.")
        return fields


def _senders_session(body: Fields) -> str | None:
    if (sender := body.get("sender")) is None:
        return None
    return named_session(str(sender) if type(sender) is int else sender, "sender")


def _messages(reply: Fields) -> list[Fields]:
    """Buttons go with the text, and the rest of a reply's `data` in messages of its own."""
    if not ("data" in reply or "expects" in reply or reply["errors"]):
        return [{"text": reply["text"]}] if reply["text"] else []
    data = dict(reply.get("data") or {})
    buttons = data.pop("buttons", None) or [
        {"title": option["title"], "payload": option.get("payload") or option["title"]}
        for option in reply.get("expects", {}).get("options", ())
    ]
    first = {"text": reply["text"], "buttons": buttons, "errors": reply["errors"]}
    messages = [first, *({key: data.pop(key, None)} for key in ("image", "attachment", "custom"))]
    messages.append({"custom": data})
    return [kept for message in messages if (kept := {k: v for k, v in message.items() if v})]


def _parse_result(text: str, parsed: Fields) -> dict[str, Any]:
    understanding = parsed["understanding"]
    labels = understanding["labels"]
    task = "intent" if "intent" in labels else next(iter(labels), None)
    ranking = understanding["ranking"].get(task) or ([labels[task]] if task else [])
    if ranking and not understanding["in_scope"]:
        ranking = [{"name": "nlu_fallback", "confidence": 1.0}, *ranking]
    return {
        "text": text,
        "intent": ranking[0] if ranking else {"name": None, "confidence": 0.0},
        "intent_ranking": ranking,
        "entities": [
            {
                "entity": slot["name"],
                "start": slot["start"],
                "end": slot["end"],
                "value": slot["text"] if slot["value"] is None else slot["value"],
            }
            for slot in understanding["slots"]
        ],
        "text_tokens": [token[1:3] for token in parsed["tokens"]],
        "lang": parsed["lang"],
        "labels": labels,
    }
