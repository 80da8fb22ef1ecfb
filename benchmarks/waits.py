"""Everything else that a user waits for, at a usual size and at ten times it.

python benchmarks/waits.py [--postgres URL] [--sound FILE]

The database gets a few thousand sessions. The sound is one spoken sentence, for the bridges that
take sound.
"""

import argparse
import asyncio
import csv
import json
import random
import socket
import socketserver
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from measure import DIALOGUE, latency, over_zeromq, started, throughput, timed

from dialogue.bot import local_endpoint

EXAMPLE = Path(__file__).parent.parent / "examples" / "chat.toml"
TEXTS = ["こんにちは", "今何時ですか", "what can you do for me", "thanks a lot"]
Row = tuple[str, list[float]]


def labelled_file(path: Path, rows: int) -> Path:
    """A random sample of the example's rows, with the intent as their only task."""
    every = []
    for lang in ("ja", "en"):
        with (EXAMPLE.parent / "chat" / "data" / f"{lang}.tsv").open(encoding="utf-8") as file:
            table = csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE)
            every += [(row["text"], lang, row["intent"]) for row in table]
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(
            [("text", "lang", "intent"), *random.Random(0).sample(every, rows)]
        )
    return path


def building(folder: Path) -> Iterator[Row]:
    yield "`--help` (s)", [min(timed(DIALOGUE, "--help") for _ in range(5))]
    yield "`init`, the example (s)", [timed(DIALOGUE, "init", folder / "example")]
    example = folder / "example" / "chat.toml"
    yield "`train`, the example, up to date (s)", [timed(DIALOGUE, "train", example)]
    yield (
        "`train --force`, its understander (s)",
        [timed(DIALOGUE, "train", example, "--force", "--only", "understander")],
    )
    yield "`evaluate`, the example (s)", [timed(DIALOGUE, "evaluate", example)]
    bots = {rows: folder / str(rows) for rows in (500, 5000)}
    yield (
        "`init --from`, 500 rows (s)",
        [
            timed(DIALOGUE, "init", bot, "--from", labelled_file(folder / f"{rows}.csv", rows))
            for rows, bot in bots.items()
        ],
    )
    for command, name in (("train", "`train`"), ("evaluate", "`evaluate`, cross-validating")):
        yield (
            f"{name}, 500 rows (s)",
            [timed(DIALOGUE, command, bot / "chat.toml") for bot in bots.values()],
        )
    tests = sorted((folder / "example" / "chat" / "tests").glob("*.toml"))
    copies = [folder / f"{number}-{test.name}" for number in range(10) for test in tests]
    for copy, test in zip(copies, tests * 10, strict=True):
        copy.write_bytes(test.read_bytes())
    yield (
        f"`test`, {len(tests)} files (s)",
        [timed(DIALOGUE, "test", example, *files) for files in (tests, copies)],
    )


def finals(form: Callable[[str], str], count: int) -> bytes:
    return "".join(form(TEXTS[number % len(TEXTS)]) for number in range(count)).encode()


def through_julius(endpoint: str, count: int) -> float:
    """The bridge outlives its server, so this times it up to its last reply."""
    result = '<RECOGOUT><SHYPO RANK="1"><WHYPO WORD="{}"/></SHYPO></RECOGOUT>\n.\n'
    with socket.create_server(("127.0.0.1", 0)) as julius:
        began, address = time.perf_counter(), f"127.0.0.1:{julius.getsockname()[1]}"
        command = [DIALOGUE, "asr", "julius", endpoint, "--server", address]
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as bridge:
            with julius.accept()[0] as connection:
                threading.Thread(
                    target=connection.sendall, args=[finals(result.format, count)]
                ).start()
                for _ in range(count):
                    bridge.stdout.readline()
            bridge.terminate()
            return time.perf_counter() - began


class InstantWyoming(socketserver.StreamRequestHandler):
    """Recognises nothing and takes no time, which leaves the bridge's own cost."""

    def handle(self) -> None:
        while (event := json.loads(self.rfile.readline()))["type"] != "audio-stop":
            self.rfile.read(event.get("data_length", 0) + event.get("payload_length", 0))
        self.wfile.write(b'{"type": "transcript", "data": {"text": "thanks a lot"}}\n')


def listening(endpoint: str, sound: Path) -> Iterator[Row]:
    with socketserver.TCPServer(("127.0.0.1", 0), InstantWyoming) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        address = f"127.0.0.1:{server.server_address[1]}"
        for name, options in (("wyoming", ["--server", address]), ("whisper", [])):
            command = DIALOGUE, "asr", name, endpoint, *options, sound
            timed(*command)  # Whisper's model may have to be fetched.
            yield f"`asr {name}`, one file (s)", [timed(*command, *[sound] * n) for n in (0, 9)]
        server.shutdown()


async def talking(folder: Path, sound: Path | None) -> list[Row]:
    state, counts = folder / "state", (300, 3000)
    line, vosk = "{}\n".format, lambda text: json.dumps({"text": text}, indent=2) + "\n"
    run = DIALOGUE, "run", EXAMPLE, "--state", state
    rows = [("Piped input, 300 lines (s)", [timed(*run, input=finals(line, n)) for n in counts])]
    endpoint = local_endpoint(state)
    connect = over_zeromq(endpoint)
    with started(DIALOGUE, "serve", EXAMPLE, "--state", state) as server:
        await server.first_reply(connect, TEXTS[0])
        for name, text in (
            ("Japanese", "今は何時なのか教えてください。"),
            ("English", "please tell me the time "),
        ):
            times = [await latency(connect, [(text * 100)[:length]], 2) for length in (100, 1000)]
            rows.append((f"A turn of 100 characters, {name} (ms)", times))
        for name, form in (("lines", line), ("vosk", vosk)):
            times = [timed(DIALOGUE, "asr", name, endpoint, input=finals(form, n)) for n in counts]
            rows.append((f"`asr {name}`, 300 finals (s)", times))
        rows.append(("`asr julius`, 300 finals (s)", [through_julius(endpoint, n) for n in counts]))
        rows += listening(endpoint, sound) if sound else []
    return rows


async def storing(folder: Path, url: str) -> list[Row]:
    config = folder / "example" / "chat.toml"
    with config.open("a", encoding="utf-8") as file:
        file.write(f"\n[plugins.postgres]\nurl = {json.dumps(url)}\n")
    connect = over_zeromq(local_endpoint(folder / "state"))
    with started(DIALOGUE, "serve", config, "--state", folder / "state") as server:
        await server.first_reply(connect, TEXTS[0])
        return [
            ("A turn on PostgreSQL (ms)", [await latency(connect, TEXTS, 3)]),
            ("32 senders on PostgreSQL (turns/s)", [await throughput(connect, TEXTS, 3)]),
        ]


def main(folder: Path, postgres: str | None, sound: Path | None) -> None:
    print("| | Usual size | Ten times it |\n|---|---|---|")
    show(building(folder))
    show(asyncio.run(talking(folder, sound)))
    show(asyncio.run(storing(folder, postgres)) if postgres else [])


def show(rows: Iterable[Row]) -> None:
    for name, figures in rows:
        cells = [f"{figure:.3g}" for figure in figures] + [""]
        print(f"| {name} | {cells[0]} | {cells[1]} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--postgres", metavar="URL")
    parser.add_argument("--sound", type=Path)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch), arguments.postgres, arguments.sound)
