"""A link on loopback that can die without a word."""

import select
import socket
import threading
from contextlib import suppress


class Proxy:
    """Passes connections on to `target`, a TCP address or a Unix socket's path."""

    def __init__(self, target):
        self._target = target
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.port = self._listener.getsockname()[1]
        self.frozen = threading.Event()
        self._sockets = [self._listener]
        threading.Thread(target=self._accept, daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for each in self._sockets:
            with suppress(OSError):
                each.shutdown(socket.SHUT_RDWR)
            each.close()

    def _accept(self):
        with suppress(OSError):
            while True:
                near = self._listener.accept()[0]
                far = socket.socket(socket.AF_UNIX if isinstance(self._target, str) else -1)
                self._sockets += [near, far]
                far.connect(self._target)
                threading.Thread(target=self._pass_on, args=(near, far), daemon=True).start()

    def _pass_on(self, near, far):
        with suppress(OSError, ValueError):
            while True:
                for source in select.select([near, far], [], [])[0]:
                    if not (data := source.recv(65536)) or self.frozen.is_set():
                        return
                    (far if source is near else near).sendall(data)
