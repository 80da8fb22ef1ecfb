import asyncio
import resource
import signal
import sqlite3
from contextlib import closing

import pytest

from dialogue.client import AsyncClient, BotError
from tests.bots import Served, Wire, eventually
from tests.faults.load import Load


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="needs prlimit")
async def test_a_full_disk_gives_errors_and_then_the_bot_recovers(write_config):
    with Served(write_config()) as served:
        async with Load(served.endpoint, 4, ["store_failed", "degraded"]) as load:
            await load.progress(50)
            # No file may be written past its first bytes: not the database, nor the log.
            unlimited = resource.prlimit(served.process.pid, resource.RLIMIT_FSIZE)
            resource.prlimit(served.process.pid, resource.RLIMIT_FSIZE, (0, unlimited[1]))
            await load.until(lambda: load.refused["store_failed"] > 50)
            resource.prlimit(served.process.pid, resource.RLIMIT_FSIZE, unlimited)
            await load.progress(50)


async def test_a_locked_database_gives_errors_and_then_the_bot_recovers(write_config, tmp_path):
    with Served(write_config()) as served:
        async with Load(served.endpoint, 4, ["store_failed"]) as load:
            await load.progress(50)
            (path,) = tmp_path.rglob("sessions.db")
            with closing(sqlite3.connect(path, timeout=60)) as other:
                other.execute("BEGIN EXCLUSIVE")
                async with AsyncClient(served.endpoint) as client:
                    with pytest.raises(BotError, match=r"store_failed.*locked"):
                        await client.say("count")
            await load.progress(50)


async def test_the_bot_recovers_when_postgres_restarts(write_config, postgres, postgres_table):
    with Served(write_config(tables=postgres_table)) as served:
        async with AsyncClient(served.endpoint) as client:
            assert (await client.say("count")).text == "1"
            postgres.crash()
            try:
                with pytest.raises(BotError, match=r"store_failed.*PostgreSQL"):
                    await client.say("count")
            finally:
                postgres.start()
            assert [(await client.say("count")).text for _ in range(9)] == [*map(str, range(2, 11))]


@pytest.fixture
def two_bots(write_config, postgres_table, tmp_path):
    config = write_config(tables=postgres_table)
    with (
        Served(config, "--state", tmp_path / "a") as a,
        Served(config, "--state", tmp_path / "b") as b,
    ):
        yield a, b


async def test_two_bots_run_a_sessions_turns_serially_and_once(two_bots):
    a, b = (AsyncClient(bot.endpoint, session="shared") for bot in two_bots)
    async with a, b:
        replies = await asyncio.gather(*(c.say("count") for c in (a, b) for _ in range(20)))
        assert sorted(int(reply.text) for reply in replies) == list(range(1, 41))
        for number in range(41, 51):
            twins = await asyncio.gather(*(c.say("count", id=str(number)) for c in (a, b)))
            assert [reply.text for reply in twins] == [str(number)] * 2


async def test_a_timer_fires_once_and_reaches_the_subscribers_of_both_bots(two_bots):
    a, b = (AsyncClient(bot.endpoint, session="shared") for bot in two_bots)
    async with a, b, asyncio.timeout(60):
        await asyncio.gather(a.subscribe(), b.subscribe())
        for number in range(10):
            await a.say(f"timer 0.{number}")
        rings = [{(await client.next_push()).id for _ in range(10)} for client in (a, b)]
    assert rings[0] == rings[1] and len(rings[0]) == 10


def test_another_bot_takes_over_a_dead_ones_session(two_bots, tmp_path):
    with Wire(two_bots[0].endpoint) as a, Wire(two_bots[1].endpoint) as b:
        assert a.ask("count", session="s", id=1)["text"] == "1"
        a.send("wait gate", session="s", id=2)
        eventually((tmp_path / "gate.waiting").exists)
        b.send("wait gate", session="s", id=2)
        two_bots[0].stop(signal.SIGKILL)
        assert b.receive()["code"] == "interrupted"
        assert [b.ask("count", session="s", id=id)["text"] for id in (1, 3)] == ["1", "2"]
