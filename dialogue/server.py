"""The client socket: checks each message, and queues it or answers at once."""

import hashlib
import secrets
from collections.abc import Callable
from typing import Any

import structlog

from dialogue.channel import Channel
from dialogue.codec import address, is_partial, parse_request, unpack_request
from dialogue.loop import Loop
from dialogue.messages import (
    MAX_MESSAGE,
    Ack,
    Cancel,
    Parse,
    Refusal,
    Request,
    Subscribe,
    TurnRequest,
    Utterance,
    to_wire,
)
from dialogue.peers import Peer
from dialogue.queues import Job, Queues
from dialogue.rate import Rate

log = structlog.get_logger()

MAX_FRAMES = 8
_REST = 0.0003
"""Seconds for which a flood goes unread, so that refusing it doesn't slow the running turns."""


class Server:
    def __init__(self, loop: Loop) -> None:
        self.queues = Queues(loop.run, self._answer_job)
        self.listeners: list[Callable[[dict[str, Any]], None]] = []
        """Each is called with every answer, for metrics."""
        self.undelivered = 0
        """Answers dropped because their client was gone or wasn't reading."""
        self.closing = False
        self.private: Channel | None = None
        """The socket that only the bot's owner can open."""
        self._loop = loop
        self._secret = secrets.token_bytes(16)
        self._rate = Rate()

    def receive(self, channel: Channel, frames: list[bytes], key: str) -> None:
        fits = len(frames) <= MAX_FRAMES and sum(map(len, frames[:-1])) <= 4096
        peer = Peer(channel, tuple(frames[:-1] if fits else frames[:1]), key)
        fields: dict[Any, Any] = {}
        try:
            if not fits:
                raise Refusal(
                    "too_large", f"A message is one frame of at most {MAX_MESSAGE} bytes."
                )
            fields = unpack_request(frames[-1])
            if key:
                self._check_key(key)
            request = parse_request(fields, self._loop.crew.config.limits)
            request.session = request.session or self._connection_session(peer)
            self._handle(peer, peer.store_key(request.session), request)
        except Refusal as refusal:
            if refusal.code in ("busy", "rate_limited"):
                channel.rest(_REST)
            if peer.is_req or not is_partial(fields):
                self._answer([peer], refusal.answer(*address(fields)))

    def _handle(self, peer: Peer, key: str, request: Request) -> None:
        loop, limits = self._loop, self._loop.crew.config.limits
        if self.closing:
            raise Refusal("busy", "The bot is shutting down.")
        job = Job(key, request, [peer])
        if isinstance(request, Utterance) and not request.final:
            loop.ahead.offer(loop.crew, key, request)
            self._show(peer, request)
            if peer.is_req:
                self._acknowledge(peer, request)
        elif isinstance(request, Subscribe):
            if peer.is_req:
                raise Refusal("bad_message", "A REQ socket can't subscribe. Use a DEALER.")
            loop.audience.subscribe(key, peer, limits.subscriptions)
            if request.watch:
                loop.audience.watch(peer, everyone=peer.channel is self.private)
            self.queues.wake(key, limits)
            self._acknowledge(peer, request)
        elif isinstance(request, Parse):
            # In a queue of its own, which no session's name can equal.
            self.queues.submit(Job(f"\n{id(job)}", request, [peer]), limits)
        elif isinstance(request, Cancel):
            self.queues.cancel(key)
            if request.delivered is not None:
                self.queues.submit(Job(key, request), limits)
            self._acknowledge(peer, request)
        elif not self.queues.join(job):
            if isinstance(request, TurnRequest):
                if request.interrupt and not self.queues.just_finished(job):
                    self.queues.cancel(key)
                if request.stream and not peer.is_req:
                    job.streams.append(peer)
            self.queues.submit(job, limits)
            if isinstance(request, Utterance):
                self._show(peer, request)

    def _show(self, peer: Peer, utterance: Utterance) -> None:
        shown = ("type", "session", "id", "text", "final")
        self._loop.audience.show(peer, {name: getattr(utterance, name) for name in shown})

    def _acknowledge(self, peer: Peer, request: Request) -> None:
        peer.send(to_wire(Ack(session=request.session, id=request.id)))

    def _answer_job(self, job: Job, answer: dict[str, Any]) -> None:
        self._answer(job.peers, answer)
        if isinstance(job.request, TurnRequest):
            self._loop.audience.show(job.peers[0], answer)
            if self._loop.crew.config.log.level != "debug":
                return  # Even a line that is filtered out costs a hundredth of a turn.
            log.debug(
                "turn",
                session=answer.get("session"),
                turn=answer["id"],
                outcome=answer.get("source") or answer.get("code"),
                timings=answer.get("timings"),
                text=[getattr(job.request, "text", None), answer.get("text")],
            )

    def _answer(self, peers: list[Peer], answer: dict[str, Any]) -> None:
        self.undelivered += sum(not peer.send(answer) for peer in peers)
        for listener in self.listeners:
            listener(answer)

    def _connection_session(self, peer: Peer) -> str:
        # Keyed, so that it can't be guessed and no later run's connection inherits it.
        name = hashlib.blake2b(peer.envelope[0], key=self._secret, digest_size=10)
        name.update(str(id(peer.channel)).encode())
        return name.hexdigest()

    def _check_key(self, key: str) -> None:
        if key not in self._loop.crew.client_keys:
            raise Refusal("refused", "This key is no longer allowed.")
        self._rate.spend(key, self._loop.crew.config.limits.rate)
