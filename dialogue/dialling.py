"""Connecting to a bot that may be on another machine, and may come and go."""

from pathlib import Path

import zmq

from dialogue.errors import UserError


def dial(
    socket: zmq.Socket[bytes], endpoint: str, key: Path | None, server_key: Path | None
) -> None:
    socket.immediate = True  # Nothing piles up while the bot is away.
    socket.ipv6 = "[" in endpoint
    socket.tcp_keepalive, socket.tcp_keepalive_idle, socket.tcp_keepalive_intvl = 1, 10, 3
    try:
        if key or server_key:
            from dialogue.curve import secure_client

            secure_client(socket, key, server_key)
        socket.connect(endpoint)
    except (zmq.ZMQError, UserError) as error:
        raise UserError(f"Can't connect to {endpoint}: {error}") from None
