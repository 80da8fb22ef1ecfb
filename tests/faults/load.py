"""Sessions that keep counting, and check that each turn is answered once and in order."""

import asyncio
from collections import Counter

from dialogue.client import AsyncClient, BotError


class Load:
    def __init__(self, endpoint, sessions=8, tolerated=()):
        self.answered = 0
        self.refused = Counter()
        self._clients = [AsyncClient(endpoint) for _ in range(sessions)]
        self._tolerated = tolerated
        self._stopping = False

    async def __aenter__(self):
        self._tasks = [asyncio.create_task(self._count(client)) for client in self._clients]
        return self

    async def __aexit__(self, failure, *_):
        self._stopping = True
        for task in self._tasks if failure else ():
            task.cancel()
        try:
            await asyncio.gather(*self._tasks)
        finally:
            for client in self._clients:
                client.close()

    async def until(self, condition):
        async with asyncio.timeout(120):
            while not condition():
                for task in filter(asyncio.Task.done, self._tasks):
                    task.result()
                await asyncio.sleep(0.002)

    async def progress(self, turns):
        goal = self.answered + turns
        await self.until(lambda: self.answered >= goal)

    async def _count(self, client):
        count = 0
        while not self._stopping:
            turns = [client.say("count") for _ in range(3)]
            for answer in await asyncio.gather(*turns, return_exceptions=True):
                if isinstance(answer, BotError):
                    assert answer.code in self._tolerated, answer
                    self.refused[answer.code] += 1
                elif isinstance(answer, BaseException):
                    raise answer
                elif answer.source == "fallback":
                    assert "degraded" in self._tolerated, answer.errors
                    self.refused["degraded"] += 1
                else:
                    # A lost, repeated or overtaken turn would break the sequence.
                    assert answer.text == str(count + 1)
                    count += 1
                    self.answered += 1
