"""Playing conversations to a real bot, on a clock that moves only when they say."""

import asyncio
from collections.abc import AsyncIterator, Iterable
from contextlib import suppress
from typing import NamedTuple
from zoneinfo import ZoneInfo

from dialogue.bot import Bot
from dialogue.client import AsyncClient, BotError, new_id
from dialogue.config import Config
from dialogue.messages import Reply
from dialogue_plugins.conversation_tests.comparison import Difference, compare_reply, compare_state
from dialogue_plugins.conversation_tests.files import Conversation, Step


class Played(NamedTuple):
    step: Step
    reply: Reply | None
    differences: list[Difference]


async def play(
    config: Config, conversations: Iterable[Conversation]
) -> AsyncIterator[list[Played]]:
    """Each conversation's turns, in order."""
    flows = config.plugins.get("flows")
    zone = (flows.model_extra or {}).get("timezone") if flows else None
    now = 0.0
    async with Bot(config, clock=lambda: now, scratch=True) as bot:
        for conversation in conversations:
            start = conversation.now
            now = start.replace(
                tzinfo=start.tzinfo or (ZoneInfo(zone) if zone else None)
            ).timestamp()
            played = []
            async with AsyncClient(bot.endpoint, session=new_id()) as client:
                await client.subscribe()
                for step in conversation.turn:
                    if step.reset:
                        await client.reset()
                    now += step.wait
                    played.append(await _play_step(bot, client, step))
                await client.reset()  # So that its timers don't ring during the next file.
            yield played


async def _play_step(bot: Bot, client: AsyncClient, step: Step) -> Played:
    reply = await _ring_timers(bot, client) if step.wait else None
    try:
        if step.user is not None:
            reply = await client.say(step.user)
        elif step.event is not None:
            reply = await client.event(step.event, step.event_data)
    except BotError as error:
        return Played(step, None, [Difference("answer", "a reply", str(error))])
    differences = list(compare_reply(step, reply)) if reply else []
    if not reply and step.expects_reply:
        differences.append(Difference("answer", "a timer's reply", None))
    differences += compare_state(step, await bot.session_state(client.session))
    return Played(step, reply, differences)


async def _ring_timers(bot: Bot, client: AsyncClient) -> Reply | None:
    """What the timers that are now due say, as one reply with a line for each."""
    await bot.fire_timers()
    await client.subscribe()  # Its answer comes after everything that the timers sent.
    replies = []
    with suppress(TimeoutError):
        async with asyncio.timeout(0):
            while True:
                if isinstance(push := await client.next_push(), Reply):
                    replies.append(push)
    whole = {
        "text": "\n".join(reply.text for reply in replies),
        "errors": [error for reply in replies for error in reply.errors],
    }
    return replies[-1].model_copy(update=whole) if replies else None
