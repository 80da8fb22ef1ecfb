"""Where a bot listens, and who may reach it there."""

import fcntl
import hashlib
import ipaddress
import os
import socket
import stat
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import zmq

from dialogue.errors import UserError
from dialogue.wire.socket import CallbackSocket

_HEARTBEAT, _SILENCE = 2, 6
DEAD_AFTER = _HEARTBEAT + _SILENCE + 1
"""Seconds by which a TCP link that died without a word has been closed."""


def local_endpoint(state: Path, name: str = "bot") -> str:
    """The private socket of the bot that uses this state folder."""
    path = state.resolve() / f"{name}.sock"
    if len(bytes(path)) > zmq.IPC_PATH_MAX_LEN:
        folder = Path(tempfile.gettempdir(), f"dialogue-{os.getuid()}")
        folder.mkdir(mode=0o700, exist_ok=True)
        status = folder.lstat()
        if status.st_uid != os.getuid() or status.st_mode != stat.S_IFDIR | 0o700:
            raise UserError(f"{folder} isn't private to you. Give --state a shorter path.")
        path = folder / f"{hashlib.sha256(bytes(path)).hexdigest()[:16]}.sock"
    return f"ipc://{path}"


def is_loopback(host: str) -> bool:
    """Whether only this machine can reach the host name or address."""
    with suppress(ValueError):
        return ipaddress.ip_address(host.strip("[]")).is_loopback
    return host == "localhost"


def is_ipc(endpoint: str) -> bool:
    return endpoint.startswith("ipc://")


def is_local(endpoint: str) -> bool:
    transport, _, address = endpoint.partition("://")
    return transport == "ipc" or (transport == "tcp" and is_loopback(address.rpartition(":")[0]))


def make_state_folder(state: Path) -> None:
    """Make it, if it is missing, so that only its owner can open it and git ignores it."""
    try:
        if not state.is_dir():
            state.mkdir(mode=0o700, parents=True)
            (state / ".gitignore").write_text("*\n")
    except OSError as error:
        raise UserError(
            f"Can't make the state folder {state}: {error.strerror}. Name another with --state."
        ) from None


@contextmanager
def exclusive(lock: Path, what: str) -> Iterator[None]:
    """Hold a lock that the system lets go of even if this process is killed."""
    try:
        descriptor = os.open(lock, os.O_CREAT | os.O_RDWR, 0o600)
    except OSError as error:
        raise UserError(f"Can't use {what}: {error.strerror}") from None
    try:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise UserError(f"Another bot is already using {what}.") from None
        yield
    finally:
        os.close(descriptor)


@contextmanager
def listen(
    context: zmq.Context[zmq.Socket[bytes]],
    endpoints: list[str],
    receive: Callable[[CallbackSocket, list[bytes], str], None],
    secure: Callable[[zmq.Socket[bytes]], None] | None = None,
    *,
    fair: bool = False,
) -> Iterator[CallbackSocket]:
    """A ROUTER on these endpoints."""
    with ExitStack() as stack:
        router = stack.enter_context(context.socket(zmq.ROUTER))
        router.router_mandatory = True
        router.linger = 1000
        router.sndhwm = 10_000
        router.rcvhwm = 100
        router.backlog = 4096
        if any(endpoint.startswith("tcp:") for endpoint in endpoints):
            router.heartbeat_ivl, router.heartbeat_timeout = _HEARTBEAT * 1000, _SILENCE * 1000
        # Far above the limit that gets an answer, because passing this one cuts the connection.
        router.maxmsgsize = 16 << 20
        if secure:
            secure(router)
        for endpoint in endpoints:
            if is_ipc(endpoint):
                stack.enter_context(_claim(endpoint))
            _bind(router, endpoint)
        channel: CallbackSocket = CallbackSocket(
            router, lambda *message: receive(channel, *message), fair=fair
        )
        stack.callback(channel.close)
        yield channel


def _bind(router: zmq.Socket[bytes], endpoint: str) -> None:
    router.ipv6 = "[" in endpoint
    mask = os.umask(0o077)
    try:
        router.bind(endpoint.replace("tcp://localhost:", "tcp://127.0.0.1:"))
    except zmq.ZMQError as error:
        raise UserError(f"Can't listen on {endpoint}: {os.strerror(error.errno or 0)}") from None
    finally:
        os.umask(mask)


@contextmanager
def _claim(endpoint: str) -> Iterator[None]:
    """Binding replaces whatever is at an ipc path, even a live socket or an ordinary file."""
    path = Path(endpoint.removeprefix("ipc://"))
    if str(path).startswith(("@", "*")):
        raise UserError(f"{endpoint} has no file to keep other users out. Give it a path.")
    if path.exists() and not path.is_socket():
        raise UserError(f"Can't listen on {endpoint}: that path exists and is not a socket.")
    with exclusive(path.with_name(path.name + ".lock"), endpoint):
        with socket.socket(socket.AF_UNIX) as probe:
            if path.exists() and probe.connect_ex(str(path)) == 0:
                raise UserError(f"Another program is already using {endpoint}.")
        try:
            yield
        finally:
            path.unlink(missing_ok=True)
