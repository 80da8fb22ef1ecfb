"""Connecting to a bot that may be on another machine, and may come and go."""

from pathlib import Path

import zmq

from dialogue.errors import UserError


def dial(
    socket: zmq.Socket[bytes],
    endpoint: str,
    key: Path | None,
    server_key: Path | None,
    *,
    queue: bool = False,
) -> None:
    socket.immediate = not queue  # Whether messages pile up while the bot is away.
    socket.ipv6 = "[" in endpoint
    if endpoint.startswith("tcp:"):  # Or a link that died without a word would never be renewed.
        socket.heartbeat_ivl, socket.heartbeat_timeout = 3000, 9000
    try:
        if key or server_key:
            from dialogue.wire.curve import secure_client

            secure_client(socket, key, server_key)
        socket.connect(endpoint)
    except (zmq.ZMQError, UserError) as error:
        raise UserError(f"Can't connect to {endpoint}: {error}") from None
