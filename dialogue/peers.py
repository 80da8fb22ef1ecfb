"""Connected clients, and which of them asked to be told about what."""

import time
from dataclasses import dataclass
from typing import Any

from dialogue.channel import Channel
from dialogue.codec import pack
from dialogue.messages import Ack, Refusal, to_wire

_KEY_MARK = "\x1f"  # No session name may hold a control character.


@dataclass(frozen=True)
class Peer:
    channel: Channel
    envelope: tuple[bytes, ...]
    key: str = ""
    """Its CURVE public key, if it has one."""

    @property
    def is_req(self) -> bool:
        """A REQ socket takes exactly one answer to each message, and nothing else."""
        return self.envelope[-1] == b""

    def store_key(self, session: str) -> str:
        """Each public key has its own sessions, out of every other client's reach."""
        return f"{self.key}{_KEY_MARK}{session}" if self.key else session

    def send(self, message: dict[str, Any]) -> bool:
        """False if the client is gone or isn't reading."""
        try:
            return self.channel.send([*self.envelope, pack(message)])
        except ConnectionError:
            return False

    def is_connected(self) -> bool:
        """A ROUTER finds that out only by sending."""
        try:
            self.channel.send([*self.envelope, pack(to_wire(Ack()))])
        except ConnectionError:
            return False
        return True


def split_key(store_key: str) -> tuple[str, str]:
    """A stored session's public key (or nothing) and name."""
    owner, _, session = store_key.rpartition(_KEY_MARK)
    return owner, session


class Audience:
    def __init__(self) -> None:
        self._subscribers: dict[str, set[Peer]] = {}
        self._watchers: dict[Peer, bool] = {}
        self._count = 0
        self._pruned = 0.0

    def __contains__(self, key: str) -> bool:
        return key in self._subscribers

    def subscribe(self, key: str, peer: Peer, limit: int) -> None:
        if peer in self._subscribers.get(key, ()):
            return
        if self._count >= limit and time.monotonic() - self._pruned > 1:
            self._prune()
        if self._count >= limit:
            raise Refusal("busy", f"The bot already has {limit} subscriptions.")
        self._subscribers.setdefault(key, set()).add(peer)
        self._count += 1

    def watch(self, peer: Peer, *, everyone: bool) -> None:
        self._watchers[peer] = everyone

    def push(self, key: str, message: dict[str, Any]) -> bool:
        """Send to the session's subscribers, and say whether any got it."""
        return any([peer.send(message) for peer in self._subscribers.get(key, ())])  # noqa: C419

    def show(self, sender: Peer, message: dict[str, Any]) -> None:
        """Copy a client's utterance, or its answer, to the other clients that may watch it."""
        for peer, everyone in list(self._watchers.items()):
            if peer != sender and (everyone or peer.key == sender.key):
                seen = {"type": "seen", "session": message.get("session"), "message": message}
                if not peer.send(seen) and not peer.is_connected():
                    del self._watchers[peer]

    def _prune(self) -> None:
        self._pruned = time.monotonic()
        alive = set(filter(Peer.is_connected, set().union(*self._subscribers.values())))
        self._subscribers = {
            k: peers & alive for k, peers in self._subscribers.items() if peers & alive
        }
        self._watchers = {peer: all_ for peer, all_ in self._watchers.items() if peer in alive}
        self._count = sum(map(len, self._subscribers.values()))
