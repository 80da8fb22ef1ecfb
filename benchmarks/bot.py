"""Start-up, memory and turn latency of a bot, and a turn's time by stage beside the floor.

python benchmarks/bot.py [CONFIG [UTTERANCE ...]]
"""

import asyncio
import statistics
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Awaitable, Callable, Sequence
from pathlib import Path
from typing import Any

import msgpack
import zmq
import zmq.asyncio
from measure import DIALOGUE, converse, latency, over_zeromq, started, throughput

from dialogue import Exchange, LocalPipeline, guess_language, load_plugin, local_plugins
from dialogue.bot import local_endpoint
from dialogue.config import load_config
from dialogue.store import Session, TurnRecord

EXAMPLE = Path(__file__).parent.parent / "examples" / "chat.toml"
TEMPLATE_TURNS = ["こんにちは", "今何時ですか", "what can you do for me", "thanks a lot"]
SMALL_TALK = ["週末は映画を見ました", "I watched a great movie yesterday"]
SECONDS = 5


async def median_ms(work: Callable[[int], Awaitable[Any]]) -> float:
    times = []
    for number in range(2000):
        began = time.perf_counter()
        await work(number)
        times.append(time.perf_counter() - began)
    return statistics.median(times) * 1000


async def round_trip(endpoint: str, message: Any) -> float:
    """An echo with nothing but pyzmq, msgpack and asyncio."""
    context = zmq.asyncio.Context.instance()
    with context.socket(zmq.ROUTER) as router, context.socket(zmq.DEALER) as dealer:
        router.bind(endpoint)
        dealer.connect(endpoint)

        async def echo() -> None:
            while True:
                sender, payload = await router.recv_multipart()
                await router.send_multipart([sender, msgpack.packb(msgpack.unpackb(payload))])

        async def ask(_: int) -> None:
            await dealer.send(msgpack.packb(message))
            msgpack.unpackb(await dealer.recv())

        echoing = asyncio.create_task(echo())
        ms = await median_ms(ask)
        echoing.cancel()
        return ms


async def floor(path: Path, texts: Sequence[str], reply: Any, folder: Path) -> dict[str, float]:
    """What each stage would take with no framework around it."""
    config = load_config(path)
    pipeline = LocalPipeline(local_plugins(config))
    understander = load_plugin(config, "understander")
    understander.call_now("start", catalog=pipeline.catalog)
    model = understander.instance.model
    cases = [(text, guess_language(text, config.languages)[0]) for text in texts]
    tokens = [pipeline.tokenize(*case) for case in cases]
    store = await load_plugin(config, "sqlite", folder).call("session_store")
    session = Session(history=[Exchange(user=texts[0], bot=reply["text"])] * 2)

    async def split(number: int) -> None:
        pipeline.tokenize(*cases[number % len(cases)])

    async def predict(number: int) -> None:
        model.predict(*cases[number % len(cases)], tokens[number % len(cases)])

    async def commit(number: int) -> None:
        async with store.hold(f"user{number // 4}") as held:
            await held.commit(session, 0, TurnRecord(str(number), 0, texts[0], reply))

    hop = await round_trip("inproc://floor", reply)
    return {
        "tokenize": hop + await median_ms(split),
        "understand": hop + await median_ms(predict),
        "respond": hop,
        "store": await median_ms(commit),
        "client socket, core": await round_trip(f"ipc://{folder}/floor", reply),
    }


async def main(config: Path, texts: Sequence[str], folder: Path) -> None:
    connect = over_zeromq(local_endpoint(folder / "state"))
    with started(DIALOGUE, "serve", config, "--state", folder / "state") as server:
        print(f"start to first reply  {await server.first_reply(connect, texts[0]):.2f} s")
        print(f"turn, median          {await latency(connect, texts, SECONDS):.2f} ms")
        turns = await converse(await connect(), texts, SECONDS)
        print(f"32 senders            {await throughput(connect, texts, SECONDS):.0f} turns/s")
        if config == EXAMPLE:
            chatting = asyncio.create_task(converse(await connect(), SMALL_TALK, SECONDS * 1.3))
            print(f"turn beside those     {await latency(connect, texts, SECONDS):.2f} ms")
            await chatting
        print(f"resident memory       {server.memory():.0f} MiB")

    stages: dict[str, list[float]] = defaultdict(list)
    for ms, answer in turns:
        spent: dict[str, float] = defaultdict(float)
        for name, stage_ms in answer["timings"].items():
            spent[name.partition(":")[0]] += stage_ms
        for stage, stage_ms in {**spent, "client socket, core": ms - sum(spent.values())}.items():
            stages[stage].append(stage_ms)
    floors = await floor(config, texts, turns[0][1], folder)
    print(f"\n{'median ms':22}{'turn':>6}{'floor':>7}")
    for stage, bare in floors.items():
        print(f"{stage:22}{statistics.median(stages[stage]):6.2f}{bare:7.2f}")
    whole, least = statistics.median(ms for ms, _ in turns), sum(floors.values())
    print(f"{'whole':22}{whole:6.2f}{least:7.2f}  {whole / least:.1f}x")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(sys.argv[1]) if sys.argv[1:] else EXAMPLE
        asyncio.run(main(path, sys.argv[2:] or TEMPLATE_TURNS, Path(scratch)))
