"""Pushing timers' replies, which the bot keeps until LINE has accepted them."""

import asyncio
import time
from contextlib import closing, suppress
from typing import Any

import structlog

from dialogue.bot import Bot
from dialogue.client import RawClient
from dialogue.messages import Reply
from dialogue.store import StoreError
from dialogue_line.api import LineError, MessagingApi
from dialogue_line.events import PREFIX, chat_of
from dialogue_line.messages import reply_messages

log = structlog.get_logger()

INTERVAL = 1.0
"""Seconds between looks at the store."""
PAUSE_AFTER_FAILURE = 60.0
_BATCH = 200


async def push_timers(bot: Bot, api: MessagingApi) -> None:
    """An account may have more users than a bot has subscriptions, so this subscribes only to
    sessions that have a reply waiting."""
    since = 0.0
    while True:
        started = time.time()
        try:
            waiting = [key for key in await bot.store.undelivered(since) if key.startswith(PREFIX)]
            for start in range(0, len(waiting), _BATCH):
                await _push_waiting(bot, api, waiting[start : start + _BATCH])
        except (LineError, StoreError) as error:
            log.error("timers' replies are waiting for LINE", cause=str(error))
            await asyncio.sleep(PAUSE_AFTER_FAILURE)
        else:
            since = started - 60  # A turn is dated from its start, and bots' clocks may differ.
            await asyncio.sleep(INTERVAL)


async def _push_waiting(bot: Bot, api: MessagingApi, sessions: list[str]) -> None:
    answers = asyncio.Queue[dict[str, Any]]()
    client = RawClient(bot.endpoint, lambda answer, _tag: answers.put_nowait(answer))
    with closing(client), suppress(TimeoutError):
        for session in sessions:
            client.send({"type": "subscribe", "session": session, "confirm": True})
        while True:
            async with asyncio.timeout(INTERVAL):
                answer = await answers.get()
            if str(answer.get("id")).startswith("timer:"):
                if answer["type"] == "reply":
                    await _push(api, Reply.model_validate(answer, strict=False))
                client.send({"type": "received", "session": answer["session"], "id": answer["id"]})


async def _push(api: MessagingApi, reply: Reply) -> None:
    chat = chat_of(reply.session or "")
    try:
        await api.push(chat, reply_messages(reply, chat), f"{reply.session}/{reply.id}")
    except LineError as error:
        if error.status != 400:
            raise
        # The chat is gone, so trying again would only hold up other users' timers.
        log.warning("LINE refused a timer's reply", session=reply.session)
