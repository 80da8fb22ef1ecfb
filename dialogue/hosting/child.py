"""A plugin's host as the bot's child process."""

import asyncio
import ctypes
import json
import os
import signal
import sys
import threading
from pathlib import Path

import zmq

from dialogue.config import parse_config
from dialogue.errors import UserError
from dialogue.hosting.host import Host
from dialogue.hosting.loader import load_plugin
from dialogue.runtime.logs import configure_logs
from dialogue.wire.codec import pack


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
