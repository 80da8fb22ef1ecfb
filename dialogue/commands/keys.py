"""`dialogue keys`."""

import json
import os
import re
from pathlib import Path
from typing import Annotated

import typer
from zmq.auth import create_certificates

from dialogue.errors import UserError


def keys(
    folder: Annotated[Path, typer.Argument(help="Where to write the key files.")],
    names: Annotated[
        list[str] | None, typer.Argument(help="A name for each client or plugin host.")
    ] = None,
) -> None:
    """Make a key pair for the bot and one for each client. Existing keys are kept."""
    clients = names or ["client"]
    for name in clients:
        if name == "server" or not re.fullmatch(r"[\w-]+", name):
            raise UserError(f"`{name}` can't name a client: use letters, digits, - and _.")
    os.umask(0o077)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for name in ("server", *clients):
            if (
                not (folder / f"{name}.key_secret").exists()
                and not (folder / f"{name}.key").exists()
            ):
                create_certificates(folder, name)
    except OSError as error:
        raise UserError(f"Can't write keys in {folder}: {error.strerror}") from None
    allowed = [str(folder.absolute() / f"{name}.key") for name in clients]
    print("# Add this to the bot's config. Give each client its own .key_secret, and server.key.")
    print("[keys]")
    print("server =", json.dumps(str(folder.absolute() / "server.key_secret"), ensure_ascii=False))
    print("clients =", json.dumps(allowed, ensure_ascii=False))
