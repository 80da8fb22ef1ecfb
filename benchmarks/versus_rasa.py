"""Rasa's starter bot on Rasa and, imported, on dialogue: one run, one client.

python benchmarks/versus_rasa.py RASA_ENV

docs/speed.md says how to make RASA_ENV.
"""

import asyncio
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from measure import DIALOGUE, free_port, latency, over_rest, over_zeromq, started, throughput, timed

from dialogue.bot import local_endpoint

ROOT = Path(__file__).parent.parent
CONVERSATION = ["hello there", "I am very sad", "yes", "bye bye"]
SECONDS = 10
Figures = dict[str, float]


def size(folder: Path) -> float:
    return int(subprocess.check_output(["du", "-sk", folder]).split()[0]) / 1024


async def over_http(port: int) -> Figures:
    return {
        "Turn over REST, median (ms)": await latency(over_rest(port), CONVERSATION, SECONDS),
        "Parse over REST, median (ms)": await latency(
            over_rest(port, "/model/parse", "text"), CONVERSATION, SECONDS / 2
        ),
        "32 senders over REST (turns/s)": await throughput(over_rest(port), CONVERSATION, SECONDS),
    }


async def rasa(environment: Path, folder: Path) -> Figures:
    program, port = environment / "bin" / "rasa", free_port()
    options = {"cwd": folder, "env": os.environ | {"RASA_TELEMETRY_ENABLED": "false"}}
    figures = {
        "From nothing to a trained bot (s)": timed(program, "init", "--no-prompt", **options)
    }
    with started(
        program, "run", "--enable-api", "-i", "127.0.0.1", "-p", str(port), **options
    ) as server:
        figures["Start to first reply (s)"] = await server.first_reply(over_rest(port), "hello")
        figures |= await over_http(port)
        figures["Resident memory (MiB)"] = server.memory()
    figures["Turn over ZeroMQ, median (ms)"] = figures["Turn over REST, median (ms)"]
    figures["32 senders over ZeroMQ (turns/s)"] = figures["32 senders over REST (turns/s)"]
    return figures | {"Installed size (MiB)": size(environment)}


async def ours(project: Path, folder: Path) -> Figures:
    config, port, environment = folder / "bot" / "chat.toml", free_port(), folder / "environment"
    training = timed(DIALOGUE, "init", config.parent, "--from", project)
    figures = {"From nothing to a trained bot (s)": training + timed(DIALOGUE, "train", config)}
    # Served from a plain install, as a user would have it.
    timed(sys.executable, "-m", "venv", environment)
    timed(environment / "bin" / "pip", "install", ROOT)
    serve = [environment / "bin" / "dialogue", "serve", config, "--state", folder / "state"]
    starts = []
    for _ in range(5):
        with started(*serve, "--http", f"127.0.0.1:{port}") as server:
            starts.append(await server.first_reply(over_rest(port), "hello"))
    figures["Start to first reply (s)"] = statistics.median(starts)
    with started(*serve, "--http", f"127.0.0.1:{port}") as server:
        await server.first_reply(over_rest(port), "hello")
        figures |= await over_http(port)
        zeromq = over_zeromq(local_endpoint(folder / "state"))
        figures["Turn over ZeroMQ, median (ms)"] = await latency(zeromq, CONVERSATION, SECONDS)
        figures["32 senders over ZeroMQ (turns/s)"] = await throughput(
            zeromq, CONVERSATION, SECONDS
        )
        figures["Resident memory (MiB)"] = server.memory()
    return figures | {"Installed size (MiB)": size(environment)}


async def main(environment: Path, folder: Path) -> None:
    (folder / "rasa").mkdir()
    theirs = await rasa(environment, folder / "rasa")
    print("| | Rasa | dialogue | Ratio |\n|---|---|---|---|")
    for name, figure in (await ours(folder / "rasa", folder)).items():
        ratio = figure / theirs[name] if "turns/s" in name else theirs[name] / figure
        print(f"| {name} | {theirs[name]:.4g} | {figure:.4g} | {ratio:.1f}x |")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as scratch:
        asyncio.run(main(Path(sys.argv[1]).absolute(), Path(scratch)))
