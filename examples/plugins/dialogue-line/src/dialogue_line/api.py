"""Sending messages to LINE, once each."""

import asyncio
import uuid
from typing import Any, Self

import httpx2

from dialogue_line.messages import Message

MOST_MESSAGES = 5
"""In one request."""
RETRY_PAUSES = (0.5, 2.0)


class LineError(Exception):
    def __init__(self, status: int | None, *, may_have_arrived: bool) -> None:
        super().__init__(f"LINE answered {status}" if status else "LINE couldn't be reached")
        self.status = status
        self.may_have_arrived = may_have_arrived


class MessagingApi:
    def __init__(self, url: str, token: str) -> None:
        # Users' words go to this URL alone, never by way of a proxy that the environment names.
        self._http = httpx2.AsyncClient(
            base_url=url, headers={"Authorization": f"Bearer {token}"}, timeout=5, trust_env=False
        )

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._http.aclose()

    async def reply(self, token: str, messages: list[Message]) -> None:
        """A token works once, so trying it again can't send the messages twice."""
        await self._post("reply", {"replyToken": token, "messages": messages}, {})

    async def push(self, chat: str, messages: list[Message], id: str) -> None:
        """For a day, LINE drops a push that is sent again with the same id."""
        for start in range(0, len(messages), MOST_MESSAGES):
            key = uuid.uuid5(uuid.NAMESPACE_URL, f"{id}/{start}")
            body = {"to": chat, "messages": messages[start : start + MOST_MESSAGES]}
            await self._post("push", body, {"X-Line-Retry-Key": str(key)})

    async def _post(self, kind: str, body: dict[str, Any], headers: dict[str, str]) -> None:
        status = None
        for pause in (0, *RETRY_PAUSES):
            await asyncio.sleep(pause)
            try:
                sent = await self._http.post(f"v2/bot/message/{kind}", json=body, headers=headers)
            except httpx2.TransportError:
                continue
            if (status := sent.status_code) in (200, 409):  # The second: it had this key already.
                return
            if status < 500:
                raise LineError(status, may_have_arrived=pause > 0)
        raise LineError(status, may_have_arrived=True)
