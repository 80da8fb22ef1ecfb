"""Which clients asked for timers' replies and other clients' turns, and what each has had."""

import time
from dataclasses import dataclass, field
from typing import Any

from dialogue.api.store import Mail
from dialogue.messages import Refusal
from dialogue.wire.endpoints import DEAD_AFTER
from dialogue.wire.peer import Peer


@dataclass
class _Subscription:
    since: float
    confirms: bool
    """Whether the client says `received`."""
    sent: dict[str, float] = field(default_factory=dict)
    """When each reply that is still in the outbox was sent."""
    received: set[str] = field(default_factory=set)


class Subscribers:
    def __init__(self) -> None:
        self._sessions: dict[str, dict[Peer, _Subscription]] = {}
        self._watchers: dict[Peer, bool] = {}
        self._count = 0
        self._pruned = 0.0

    def __contains__(self, key: str) -> bool:
        return key in self._sessions

    def subscribe(self, key: str, peer: Peer, now: float, limit: int, *, confirms: bool) -> None:
        if peer in self._sessions.get(key, ()):
            return
        if self._count >= limit and time.monotonic() - self._pruned > 1:
            self._prune()
        if self._count >= limit:
            raise Refusal("busy", f"The bot already has {limit} subscriptions.")
        self._sessions.setdefault(key, {})[peer] = _Subscription(now, confirms)
        self._count += 1

    def watch(self, peer: Peer, *, everyone: bool) -> None:
        self._watchers[peer] = everyone

    def awaiting(self, key: str, mail: Mail) -> list[Peer]:
        """Who should be sent it: nobody twice, and nobody who came after it was delivered."""
        return [
            peer
            for peer, each in self._sessions.get(key, {}).items()
            if mail.id not in each.sent and (mail.delivered is None or each.since < mail.delivered)
        ]

    def send(self, key: str, peer: Peer, message: dict[str, Any]) -> bool:
        if subscription := self._sessions.get(key, {}).get(peer):
            if peer.send(message):
                subscription.sent[message["id"]] = time.monotonic()
                return True
            if not peer.is_connected():
                self._drop(key, peer)
        return False

    def confirm(self, key: str, peer: Peer, id: str) -> None:
        if (subscription := self._sessions.get(key, {}).get(peer)) and id in subscription.sent:
            subscription.received.add(id)

    def has_received(self, key: str, id: str) -> bool:
        """Sending proves nothing over TCP, whose link may have died without a word."""
        for peer, each in list(self._sessions.get(key, {}).items()):
            if id in each.received or (id in each.sent and not each.confirms and peer.socket.local):
                return True
            if id in each.sent and not each.confirms:
                if time.monotonic() - each.sent[id] < DEAD_AFTER:
                    continue
                if peer.is_connected():  # It has answered heartbeats that followed the reply.
                    return True
                self._drop(key, peer)
        return False

    def forget(self, key: str, id: str) -> None:
        for each in self._sessions.get(key, {}).values():
            each.sent.pop(id, None)
            each.received.discard(id)

    def show(self, sender: Peer, message: dict[str, Any]) -> None:
        """Copy a client's utterance, or its answer, to the other clients that may watch it."""
        for peer, everyone in list(self._watchers.items()):
            if peer != sender and (everyone or peer.key == sender.key):
                seen = {"type": "seen", "session": message.get("session"), "message": message}
                if not peer.send(seen) and not peer.is_connected():
                    del self._watchers[peer]

    def _drop(self, key: str, peer: Peer) -> None:
        del self._sessions[key][peer]
        self._count -= 1
        if not self._sessions[key]:
            del self._sessions[key]

    def _prune(self) -> None:
        self._pruned = time.monotonic()
        alive = set(filter(Peer.is_connected, set().union(*self._sessions.values())))
        for key, peers in list(self._sessions.items()):
            for peer in peers.keys() - alive:
                self._drop(key, peer)
        self._watchers = {peer: all_ for peer, all_ in self._watchers.items() if peer in alive}
