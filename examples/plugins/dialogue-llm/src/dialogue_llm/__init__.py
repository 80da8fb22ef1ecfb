"""Streamed replies from any server with OpenAI's chat completions API."""

import asyncio
import os
from collections.abc import AsyncIterator
from contextlib import aclosing
from typing import Any

import httpx2
from pydantic import Field, HttpUrl

from dialogue import Settings, Turn, UserError, hook


class LlmSettings(Settings):
    url: HttpUrl
    """The API's root, which usually ends in /v1."""
    model: str
    """The model's name on that server."""
    key_variable: str | None = None
    """The environment variable that holds the API key, if the server wants one."""
    system: str = "You are a voice assistant. Answer in a sentence or two, in the user's language."
    """The system prompt."""
    options: dict[str, Any] = {"max_tokens": 2000}
    """Other fields of the request, such as `temperature`."""
    patience: float = Field(default=8, gt=0)
    """Seconds to wait for each piece of text, the first included. Keep it under `timeout`."""
    longest: float = Field(default=60, gt=0)
    """Seconds that a whole reply may take."""


class ChatServerError(Exception):
    """The server refused the request, or failed partway through its reply."""


class OnlyReasoned(Exception):
    """The model ran out of tokens before it began its answer."""


class LlmPlugin:
    Settings = LlmSettings

    def __init__(self, settings: LlmSettings) -> None:
        self.settings = settings

    @hook
    def start(self) -> None:
        headers = {}
        if variable := self.settings.key_variable:
            if not os.environ.get(variable):
                raise UserError(f"[plugins.llm] key_variable names {variable}, which isn't set.")
            headers["Authorization"] = f"Bearer {os.environ[variable]}"
        # Users' words go to this URL alone, never by way of a proxy that the environment names.
        self._client = httpx2.AsyncClient(
            base_url=str(self.settings.url), headers=headers, timeout=None, trust_env=False
        )

    @hook
    async def respond(self, turn: Turn) -> AsyncIterator[str]:
        """Barge-in closes this generator, and so the connection, which stops the server's work."""
        if turn.event:
            return
        clock = asyncio.get_running_loop().time
        end = clock() + self.settings.longest
        async with aclosing(self._pieces(turn)) as raw, aclosing(_answer(raw)) as pieces:
            while True:
                async with asyncio.timeout(min(self.settings.patience, end - clock())):
                    piece = await anext(pieces, None)
                if piece is None:
                    return
                yield piece

    @hook
    async def stop(self) -> None:
        await self._client.aclose()

    async def _pieces(self, turn: Turn) -> AsyncIterator[str]:
        request = {"model": self.settings.model, "messages": self._messages(turn), "stream": True}
        body = self.settings.options | request
        async with self._client.stream("POST", "chat/completions", json=body) as response:
            if response.status_code != 200:
                await response.aread()
                raise ChatServerError(f"{response.status_code}: {response.text:.500}")
            async for event in httpx2.EventSource(response):
                if event.data == "[DONE]":
                    return
                chunk = event.json() if event.data else {}
                if chunk.get("error"):
                    raise ChatServerError(chunk["error"])
                for choice in (chunk.get("choices") or [])[:1]:
                    delta = choice.get("delta") or {}
                    if delta.get("content"):
                        yield delta["content"]
                    elif delta.get("reasoning_content") or delta.get("reasoning"):
                        yield ""  # It is at work, so `patience` starts again.
                    if choice.get("finish_reason"):
                        return
        raise ChatServerError("The reply was cut off.")

    def _messages(self, turn: Turn) -> list[dict[str, str]]:
        said = [("system", self.settings.system)]
        for exchange in turn.history:  # After a barge-in, `bot` is just what the user got.
            if exchange.user and exchange.bot:  # Many models insist that the two alternate.
                said += [("user", exchange.user), ("assistant", exchange.bot)]
        said.append(("user", turn.text))
        return [{"role": role, "content": text} for role, text in said if text]


async def _answer(pieces: AsyncIterator[str]) -> AsyncIterator[str]:
    """The pieces without the <think> block that a reasoning model may put first."""
    opening: str | None = ""
    async for piece in pieces:
        if opening is not None:
            opening += piece
            thought, closed, rest = opening.lstrip().partition("</think>")
            if not closed and "<think>".startswith(thought[:7]):
                piece = ""
            else:
                piece = (rest if closed else thought).lstrip()
            opening = None if piece else opening
        yield piece
    if opening is not None:
        raise OnlyReasoned("The model gave no answer. Raise `max_tokens` in `options`.")
