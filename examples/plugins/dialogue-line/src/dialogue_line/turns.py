"""From one of LINE's events to a turn, and from its reply back to LINE."""

import asyncio
import time
from typing import Self

import structlog

from dialogue.bot import SHUTDOWN_TIMEOUT, Bot
from dialogue.client import AsyncClient, BotError
from dialogue.messages import Reply
from dialogue.store import Session, StoreError
from dialogue_line.api import MOST_MESSAGES, LineError, MessagingApi
from dialogue_line.events import Event, chat_of
from dialogue_line.messages import Message, reply_messages, text_messages

log = structlog.get_logger()

ATTENTION = 300.0
"""Seconds for which, in a group, the answer to the bot's question needs no mention."""
RETRY_PAUSES = (0.5, 2.0, 5.0, 15.0)
_APOLOGIES = {
    "too_large": {
        "ja": "すみません、メッセージが長すぎます。短くしてお送りください。",
        "en": "Sorry, that message is too long for me. Could you shorten it?",
    },
    "failed": {
        "ja": "すみません、問題が起きました。処理は済んでいる可能性があります。",
        "en": "Sorry, something went wrong. Your request may have gone through all the same.",
    },
}


class Turns:
    """Leaving it waits for the turns that are under way."""

    def __init__(self, bot: Bot, client: AsyncClient, api: MessagingApi) -> None:
        self._bot = bot
        self._client = client
        self._api = api
        self._latest: dict[str, asyncio.Task[None]] = {}

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        if self._latest:
            await asyncio.wait(self._latest.values(), timeout=SHUTDOWN_TIMEOUT)

    def start(self, event: Event) -> asyncio.Task[None]:
        """A session's events are answered in the order in which they came."""
        task = asyncio.create_task(self._run_after(self._latest.get(event.session), event))
        self._latest[event.session] = task
        return task

    async def _run_after(self, previous: asyncio.Task[None] | None, event: Event) -> None:
        try:
            if previous:
                await asyncio.wait([previous])
            # In standby, another of the account's channels has the chat.
            if event.reply_token and event.mode == "active":
                await self._answer(event, event.reply_token)
        except LineError as error:
            log.error("a reply didn't reach LINE", cause=str(error), turn=event.id)
        finally:
            if self._latest[event.session] is asyncio.current_task():
                del self._latest[event.session]

    async def _answer(self, event: Event, token: str) -> None:
        session, is_new = await self._look_up(event)
        if not _is_for_bot(event, session):
            return
        chat = chat_of(event.session)
        try:
            messages = reply_messages(await self._run(event, session), chat)
        except BotError as error:
            apology = _APOLOGIES.get(error.code, _APOLOGIES["failed"])
            lang = session.lang or self._bot.config.languages[0]
            # Such a turn may not be stored, so only its token tells whether it has come before.
            messages, is_new = text_messages(apology.get(lang, apology["en"])), False
        if messages:
            await self._send(event, token, messages, is_new)

    async def _look_up(self, event: Event) -> tuple[Session, bool]:
        """The event's session, and whether the event has yet to be run."""
        try:
            async with self._bot.store.hold(event.session) as held:
                return await held.load(), await held.find(event.id) is None
        except StoreError:
            return Session(), False

    async def _run(self, event: Event, session: Session) -> Reply:
        for pause in RETRY_PAUSES:
            try:
                return await self._ask(event, session)
            except BotError as error:
                if error.code not in ("busy", "store_failed"):
                    raise
            await asyncio.sleep(pause)
        return await self._ask(event, session)

    async def _ask(self, event: Event, session: Session) -> Reply:
        if not event.utterance:
            name = event.message_type or event.type
            return await self._client.event(name, session=event.session, id=event.id)
        # A button's payload is in no language, so its turn keeps the conversation's.
        lang = session.lang if event.type == "postback" else None
        return await self._client.say(
            event.utterance, session=event.session, id=event.id, lang=lang
        )

    async def _send(self, event: Event, token: str, messages: list[Message], is_new: bool) -> None:
        chat, first, rest = (
            chat_of(event.session),
            messages[:MOST_MESSAGES],
            messages[MOST_MESSAGES:],
        )
        try:
            await self._api.reply(token, first)
        except LineError as error:
            if error.status != 400:
                raise
            # The token has been used, or has expired. A new turn's can only have expired.
            if not is_new:
                return
            if not error.may_have_arrived:
                await self._api.push(chat, first, event.id)
        await self._api.push(chat, rest, f"{event.id}/rest")


def _is_for_bot(event: Event, session: Session) -> bool:
    if not event.group or event.type != "message":
        return True
    asked = session.expects and time.time() - (session.last_seen or 0) < ATTENTION
    return any(mention.of_bot for mention in event.mentions) or bool(asked and event.text)
