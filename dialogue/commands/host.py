"""`dialogue host`: a plugin's host on another machine."""

import asyncio
import signal
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer
import zmq

from dialogue.config import load_config
from dialogue.errors import UserError, suggestion
from dialogue.hosting.host import Host
from dialogue.hosting.loader import Plugin, load_plugin
from dialogue.runtime.logs import configure_logs
from dialogue.wire.connect import dial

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
