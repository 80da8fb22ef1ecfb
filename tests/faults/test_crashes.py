import asyncio
import random
import signal
import sqlite3
from contextlib import closing

import pytest

from dialogue.client import AsyncClient
from tests.bots import Served
from tests.faults.load import Load


async def test_killing_the_core_under_load_loses_no_answered_turn(write_config, store_table, long):
    config, chance = write_config(tables=store_table), random.Random(1)
    kills = 100 if long else 4
    served = Served(config)
    try:
        async with Load(served.endpoint, tolerated=["interrupted"]) as load:
            for _ in range(kills):
                await load.progress(chance.randint(20, 200))
                served.stop(signal.SIGKILL)
                served = await asyncio.to_thread(Served, config)
            await load.progress(100)
    finally:
        served.stop()
    for path in config.parent.rglob("sessions.db"):
        with closing(sqlite3.connect(path)) as database:
            assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
    print(f"{kills} kills: {load.answered} answered, {dict(load.refused)}")


@pytest.mark.parametrize(
    ("faults", "tolerated"),
    [
        (["raise", "quit", "junk object", "junk huge", "hang"], []),
        # Calls that share the process at that moment go down with it.
        (["die", "spin"], ["degraded"]),
    ],
)
async def test_a_faulty_plugin_costs_its_turn_and_comes_back(write_config, long, faults, tolerated):
    with Served(write_config(where="process", plugin="timeout = 5")) as served:
        async with (
            Load(served.endpoint, 4, tolerated) as load,
            AsyncClient(served.endpoint) as client,
        ):
            for fault in faults * (5 if long else 1):
                await load.progress(30)
                reply = await client.say(fault)
                assert reply.source == "fallback"
                assert reply.errors[-1].startswith("puppet: respond")
            await load.progress(30)
    print(f"{faults}: others had {load.answered} answered, {dict(load.refused)}")
