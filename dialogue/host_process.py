"""A plugin host as a program: the bot's child process, or `dialogue host` on another machine."""

import asyncio
import ctypes
import json
import os
import signal
import sys
import threading
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer
import zmq

from dialogue.codec import pack
from dialogue.config import load_config, parse_config, suggestion
from dialogue.dialling import dial
from dialogue.errors import UserError
from dialogue.host import Host
from dialogue.logs import configure_logs
from dialogue.plugins import Plugin, load_plugin

HEARTBEAT = 1.0


def host(
    config: Annotated[Path, typer.Argument(help="A config with the plugin's table.")],
    name: Annotated[str, typer.Argument(help="The plugin's name in the config.")],
    connect: Annotated[str, typer.Option(help="The bot's `plugin_bind` endpoint.")],
    key: Annotated[Path | None, typer.Option(help="This host's .key_secret file.")] = None,
    server_key: Annotated[Path | None, typer.Option(help="The bot's public key file.")] = None,
) -> None:
    """Serve one plugin to a bot whose config says where = "remote". Run several for replicas."""
    settings = load_config(config)
    if name not in settings.plugins:
        raise UserError(f"{config} has no [plugins.{name}]{suggestion(name, [*settings.plugins])}.")
    configure_logs(settings.log)
    socket: zmq.Socket[bytes] = zmq.Context.instance().socket(zmq.DEALER)
    socket.linger = 0
    dial(socket, connect, key, server_key)
    asyncio.run(_serve_remotely(load_plugin(settings, name), socket))


async def _serve_remotely(plugin: Plugin, socket: zmq.Socket[bytes]) -> None:
    stopping = asyncio.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(number, stopping.set)
    served = Host(plugin, socket)
    while not stopping.is_set():
        served.hello()
        with suppress(TimeoutError):
            await asyncio.wait_for(stopping.wait(), HEARTBEAT)
    await plugin.call("stop")
    served.close()


def _die_with_the_bot() -> None:
    if sys.platform == "linux":  # This works even while a plugin holds the GIL.
        set_parent_death_signal = 1
        ctypes.CDLL(None).prctl(set_parent_death_signal, signal.SIGKILL)

    def watch() -> None:
        os.read(0, 1)  # The bot never writes again, so this returns when it is gone.
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


async def _serve_as_child() -> None:
    orders = json.loads(sys.stdin.buffer.readline())
    _die_with_the_bot()
    config = parse_config(orders["config"], Path(orders["path"]))
    configure_logs(config.log)
    socket: zmq.Socket[bytes] = zmq.Context.instance().socket(zmq.DEALER)
    socket.sndhwm = 0
    socket.connect(orders["endpoint"])
    try:
        plugin = load_plugin(config, orders["name"], Path(orders["state"]))
        Host(plugin, socket, orders["ticket"]).hello()
    except UserError as error:
        socket.send(pack(["hello", {"ticket": orders["ticket"], "error": str(error)}]))
    await asyncio.Event().wait()


if __name__ == "__main__":
    asyncio.run(_serve_as_child())
