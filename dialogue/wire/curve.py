"""CURVE encryption, with an allow-list of public keys."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import zmq
from zmq.auth import load_certificate
from zmq.auth.asyncio import AsyncioAuthenticator

from dialogue.errors import UserError


def public_keys(paths: Iterable[Path]) -> frozenset[str]:
    return frozenset(_load(path)[0].decode() for path in paths)


def use_key(socket: zmq.Socket[bytes], key: Path) -> None:
    public, secret = _load(key)
    if secret is None:
        raise UserError(f"{key} holds only a public key. Use the .key_secret file.")
    socket.curve_publickey, socket.curve_secretkey = public, secret


def secure_client(socket: zmq.Socket[bytes], key: Path | None, server_key: Path | None) -> None:
    if (key is None) != (server_key is None):
        raise UserError("CURVE needs both your secret key and the bot's public key.")
    if key and server_key:
        use_key(socket, key)
        socket.curve_serverkey = _load(server_key)[0]


class Gate:
    """Admits to each socket only the keys that are allowed there."""

    def __init__(self, authenticator: AsyncioAuthenticator, key: Path) -> None:
        self._authenticator = authenticator
        self._key = key
        self._allows: dict[str, Callable[[str], bool]] = {}

    def guard(
        self, domain: str, allows: Callable[[str], bool]
    ) -> Callable[[zmq.Socket[bytes]], None]:
        self._allows[domain] = allows
        self._authenticator.configure_curve_callback(domain, self)

        def secure(socket: zmq.Socket[bytes]) -> None:
            use_key(socket, self._key)
            socket.curve_server = True
            socket.zap_domain = domain.encode()
            socket.zap_enforce_domain = True

        return secure

    def callback(self, domain: str, key: bytes) -> bool:
        return self._allows[domain](key.decode())


@contextmanager
def open_gate(context: zmq.Context[zmq.Socket[bytes]], key: Path) -> Iterator[Gate]:
    authenticator = AsyncioAuthenticator(context)
    authenticator.start()
    try:
        yield Gate(authenticator, key)
    finally:
        authenticator.stop()


def _load(path: Path) -> tuple[bytes, bytes | None]:
    try:
        public, secret = load_certificate(path)
    except (OSError, ValueError) as error:
        raise UserError(
            f"Can't read the key {path}: {error}. `dialogue keys` makes keys."
        ) from None
    if len(public) != 40 or len(secret or public) != 40:
        raise UserError(f"The key in {path} is damaged. `dialogue keys` makes keys.")
    return public, secret
