"""A connected client, as the bot's socket knows it."""

from dataclasses import dataclass
from typing import Any

from dialogue.messages import Ack, to_wire
from dialogue.wire.codec import pack
from dialogue.wire.socket import CallbackSocket


@dataclass(frozen=True)
class Peer:
    socket: CallbackSocket
    envelope: tuple[bytes, ...]
    key: str = ""
    """Its CURVE public key, if it has one."""

    @property
    def is_req(self) -> bool:
        """A REQ socket takes exactly one answer to each message, and nothing else."""
        return self.envelope[-1] == b""

    def send(self, message: dict[str, Any]) -> bool:
        """False if the client is gone or isn't reading."""
        try:
            return self.socket.send([*self.envelope, pack(message)])
        except ConnectionError:
            return False

    def is_connected(self) -> bool:
        """A ROUTER finds that out only by sending."""
        try:
            self.socket.send([*self.envelope, pack(to_wire(Ack()))])
        except ConnectionError:
            return False
        return True
