"""An FAQ sheet's bot, measured from outside: what it says, and its time and memory.

python benchmarks/faq.py DATA [--split dev] [--times 10] [SHEET ...]

DATA/faq holds SHEET.sheet.jsonl.gz (id, question, answer) and SHEET.SPLIT.jsonl.gz (text,
answered_by). Each query is the first turn of a session. `--times` repeats the sheet's rows, each
made different, to time a larger bot.
"""

import argparse
import asyncio
import csv
import resource
import statistics
import tempfile
import time
from pathlib import Path
from typing import Any

from faq_sheets import read
from measure import DIALOGUE, Say, free_port, over_zeromq, started, timed


def write_sheet(path: Path, rows: list[tuple[str, str]]) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("question", "answer"), *rows])


def share(flags: list[bool]) -> str:
    return f"{100 * statistics.fmean(flags):.1f}%" if flags else "-"


async def ask(say: Say, sheet: list[dict[str, Any]], queries: list[dict[str, Any]]) -> None:
    """An entry is known by its answer, which a button with its label brings up."""
    answers = {row["id"]: row["answer"].strip() for row in sheet}
    times, replies = [], []
    for number, query in enumerate(queries):
        began = time.perf_counter()
        replies.append(await say(f"user{number}", query["text"]))
        times.append(1000 * (time.perf_counter() - began))
    results, unanswerable = [], []
    for query, reply in zip(queries, replies, strict=True):
        right, understanding = (
            {answers[one] for one in query["answered_by"]},
            reply["understanding"],
        )
        outcome = "declined" if reply["source"] == "fallback" else reply["outcome"]
        if not right:
            unanswerable.append(outcome)
            continue
        ranked = [label["name"] for label in understanding["ranking"].get("intent", [])[:3]]
        hits = [(await say("labels", f"/{label}"))["text"] in right for label in ranked]
        offered = any(hits[: len(understanding.get("candidates", []))]) and outcome == "offered"
        said = outcome == "answered" and ("right" if reply["text"] in right else "wrong")
        results.append((any(hits[:1]), any(hits), said == "right", said == "wrong", offered))
    names = "first", "among three", "said right", "said wrong", "offered the right one"
    shares = (f"{name} {share(flags)}" for name, *flags in zip(names, *results, strict=True))
    print(f"  {len(results)} with an answer: {', '.join(shares)}")
    kinds = "declined", "offered", "answered"
    shares = (f"{kind} {share([one == kind for one in unanswerable])}" for kind in kinds)
    print(f"  {len(unanswerable)} with none: {', '.join(shares)}")
    print(f"  a query: median {statistics.median(times):.1f} ms")


async def edit(say: Say, path: Path, rows: list[tuple[str, str]]) -> None:
    question, began = rows[0][0], time.perf_counter()
    write_sheet(path, [(question, "This answer is new."), *rows[1:]])
    while (await say("editor", question))["text"] != "This answer is new.":  # noqa: ASYNC110
        await asyncio.sleep(0.05)
    print(f"  a changed row is live in {time.perf_counter() - began:.1f} s")


async def measure(data: Path, name: str, split: str, times: int, folder: Path) -> None:
    sheet, queries = read(data, f"faq/{name}.sheet"), read(data, f"faq/{name}.{split}")
    rows = [(row["question"], row["answer"]) for row in sheet]
    rows += [(f"{n} {one}", f"{n} {other}") for n in range(1, times) for one, other in rows]
    print(f"{name}: {len(rows):,} rows")
    write_sheet(folder / "faq.csv", rows)
    seconds = timed(DIALOGUE, "init", folder, "--from", folder / "faq.csv")
    endpoint = f"tcp://127.0.0.1:{free_port()}"
    command = DIALOGUE, "serve", folder / "chat.toml", "--bind", endpoint, "--watch"
    with started(*command) as server:
        seconds += await server.first_reply(over_zeromq(endpoint), rows[0][0])
        print(f"  from `init` to the first answer: {seconds:.1f} s, then {server.memory():.0f} MiB")
        say = await over_zeromq(endpoint)()
        await ask(say, sheet, queries)
        await edit(say, folder / "faq.csv", rows)
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024
    print(f"  the most memory of any process so far, reload included: {peak:.0f} MiB")
    with started(*command) as server:
        seconds = await server.first_reply(over_zeromq(endpoint), rows[0][0])
        print(f"  starting again: {seconds:.1f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("sheets", nargs="*", default=["covid", "amagasaki"])
    parser.add_argument("--split", default="dev")
    parser.add_argument("--times", type=int, default=1)
    options = parser.parse_intermixed_args()
    for name in options.sheets:
        with tempfile.TemporaryDirectory() as folder:
            asyncio.run(measure(options.data, name, options.split, options.times, Path(folder)))


if __name__ == "__main__":
    main()
