"""The client socket: checks each message, and queues it or answers at once."""

import hashlib
import secrets
from collections.abc import Callable
from typing import Any

import structlog

from dialogue.api.store import session_key
from dialogue.messages import (
    MAX_MESSAGE,
    Ack,
    Cancel,
    Parse,
    Received,
    Refusal,
    Request,
    Subscribe,
    TurnRequest,
    Utterance,
    address,
    is_partial,
    to_wire,
)
from dialogue.server.queues import Queues
from dialogue.server.rate_limit import Rate
from dialogue.turn.job import Job
from dialogue.turn.runner import TurnRunner
from dialogue.wire.codec import parse_request, unpack_request
from dialogue.wire.peer import Peer
from dialogue.wire.socket import CallbackSocket

log = structlog.get_logger()

MAX_FRAMES = 8
_REST = 0.0003
"""Seconds for which a flood goes unread, so that refusing it doesn't slow the running turns."""


class Server:
    def __init__(self, runner: TurnRunner) -> None:
        self.queues = Queues(runner.run, self._answer_job)
        self.listeners: list[Callable[[dict[str, Any]], None]] = []
        """Each is called with every answer, for metrics."""
        self.undelivered = 0
        """Answers dropped because their client was gone or wasn't reading."""
        self.closing = False
        self.private: CallbackSocket | None = None
        """The socket that only the bot's owner can open."""
        self._runner = runner
        self._secret = secrets.token_bytes(16)
        self._rate = Rate()

    def receive(self, channel: CallbackSocket, frames: list[bytes], key: str) -> None:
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
            request = parse_request(fields, self._runner.plugins.config.limits)
            request.session = request.session or self._connection_session(peer)
            self._handle(peer, session_key(key, request.session), request)
        except Refusal as refusal:
            if refusal.code in ("busy", "rate_limited"):
                channel.rest(_REST)
            if peer.is_req or not is_partial(fields):
                self._answer([peer], refusal.answer(*address(fields)))

    def _handle(self, peer: Peer, key: str, request: Request) -> None:
        runner, limits = self._runner, self._runner.plugins.config.limits
        subscribers = runner.timers.subscribers
        if self.closing and not isinstance(request, Received):
            raise Refusal("busy", "The bot is shutting down.")
        job = Job(key, request, [peer])
        if isinstance(request, Utterance) and not request.final:
            runner.partials.offer(runner.plugins, key, request)
            self._show(peer, request)
            if peer.is_req:
                self._acknowledge(peer, request)
        elif isinstance(request, Subscribe):
            if peer.is_req:
                raise Refusal("bad_message", "A REQ socket can't subscribe. Use a DEALER.")
            subscribers.subscribe(
                key, peer, runner.clock(), limits.subscriptions, confirms=request.confirm
            )
            if request.watch:
                subscribers.watch(peer, everyone=peer.socket is self.private)
            self.queues.wake(key, limits)
            self._acknowledge(peer, request)
        elif isinstance(request, Received):
            subscribers.confirm(key, peer, str(request.id))
            self.queues.wake(key, limits)
            if peer.is_req:
                self._acknowledge(peer, request)
        elif isinstance(request, Parse):
            # In a queue of its own, which no session's name can equal.
            self.queues.submit(Job(f"\n{id(job)}", request, [peer], context=key), limits)
        elif isinstance(request, Cancel):
            self.queues.cancel(key, request.id)
            if request.delivered is not None:
                self.queues.submit(Job(key, request), limits)
            self._acknowledge(peer, request)
        elif not self.queues.join(job):
            if isinstance(request, TurnRequest):
                if request.interrupt:
                    self.queues.cancel(key, request.id, by_turn=True)
                if request.stream and not peer.is_req:
                    job.streams.append(peer)
            self.queues.submit(job, limits)
            if isinstance(request, Utterance):
                self._show(peer, request)

    def _show(self, peer: Peer, utterance: Utterance) -> None:
        shown = ("type", "session", "id", "text", "final")
        self._runner.timers.subscribers.show(
            peer, {name: getattr(utterance, name) for name in shown}
        )

    def _acknowledge(self, peer: Peer, request: Request) -> None:
        peer.send(to_wire(Ack(session=request.session, id=request.id)))

    def _answer_job(self, job: Job, answer: dict[str, Any]) -> None:
        self._answer(job.peers, answer)
        if isinstance(job.request, TurnRequest):
            self._runner.timers.subscribers.show(job.peers[0], answer)
            if self._runner.plugins.config.log.level != "debug":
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
        name.update(str(id(peer.socket)).encode())
        return name.hexdigest()

    def _check_key(self, key: str) -> None:
        if key not in self._runner.plugins.client_keys:
            raise Refusal("refused", "This key is no longer allowed.")
        self._rate.spend(key, self._runner.plugins.config.limits.rate)
