"""A model on disk: a JSON manifest and digest-named files. Replacing the manifest swaps it."""

import fcntl
import hashlib
import json
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from dialogue_models.errors import ModelError, NewerBundleError

FORMAT_VERSION = 2
MANIFEST = "manifest.json"
_STORED_NAME = re.compile(r"[\w-]+\.[0-9a-f]{16}\.\w+(\.partial)?")
_REMEDY = "Run `dialogue train` on your config to build it."


@dataclass(frozen=True)
class Bundle:
    folder: Path
    manifest: dict[str, Any]

    def read(self, name: str) -> bytes:
        """The checked contents of the file that was saved as `name`."""
        digest = self.manifest["files"].get(name)
        if not isinstance(digest, str):
            raise _damaged(self.folder, f"its manifest lists no {name}")
        path = self.folder / _stored_name(name, digest)
        try:
            data = path.read_bytes()
        except OSError as error:
            raise _damaged(self.folder, f"{path.name}: {error.strerror}") from None
        if _digest(data) != digest:
            raise _damaged(self.folder, f"{path.name} doesn't match its digest")
        return data


def open_bundle(folder: Path, kind: str) -> Bundle:
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
    except FileNotFoundError:
        raise ModelError(f"There is no trained {kind} in {folder}. {_REMEDY}") from None
    except (OSError, ValueError) as error:
        raise _damaged(folder, f"{MANIFEST}: {error}") from None
    if not isinstance(manifest, dict) or not isinstance(manifest.get("format_version"), int):
        raise _damaged(folder, f"{MANIFEST} has no format_version")
    if manifest["format_version"] > FORMAT_VERSION:
        raise NewerBundleError(
            f"The bundle in {folder} has format version {manifest['format_version']}, newer than "
            f"this program's {FORMAT_VERSION}. Upgrade dialogue, or run `dialogue train --force`."
        )
    if manifest.pop("digest", None) != _manifest_digest(manifest):
        raise _damaged(folder, f"{MANIFEST} doesn't match its digest")
    if manifest["kind"] != kind:
        raise ModelError(f"{folder} holds a model of kind {manifest['kind']}, not {kind}.")
    return Bundle(folder, manifest)


def is_current(folder: Path, kind: str, **expected: Any) -> bool:
    """Whether the bundle is whole, and its manifest has these values."""
    try:
        bundle = open_bundle(folder, kind)
        for name in bundle.manifest["files"]:
            bundle.read(name)
    except NewerBundleError:
        raise
    except ModelError:
        return False
    return all(bundle.manifest.get(key) == value for key, value in expected.items())


def save_bundle(
    folder: Path, kind: str, description: Mapping[str, Any], files: Mapping[str, bytes]
) -> Bundle:
    """Write `files`, then the manifest, so that being killed at any point leaves the old model."""
    digests = {name: _digest(data) for name, data in files.items()}
    fields = {"format_version": FORMAT_VERSION, "kind": kind, **description, "files": digests}
    manifest = json.loads(json.dumps(fields))
    signed = {**manifest, "digest": _manifest_digest(manifest)}
    text = json.dumps(signed, ensure_ascii=False, indent=1) + "\n"
    stored = {_stored_name(name, digests[name]): data for name, data in files.items()}
    with _writing(folder / MANIFEST):
        for name, data in {**stored, MANIFEST: text.encode()}.items():
            _replace(folder / name, data)
        for path in folder.iterdir():
            if _STORED_NAME.fullmatch(path.name) and path.name not in stored:
                path.unlink()
    return Bundle(folder, manifest)


def write_atomically(path: Path, data: bytes) -> None:
    with _writing(path):
        _replace(path, data)


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    """Wait to be the only writer in the path's folder: one save deletes what another has left."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with ExitStack() as stack:
            folder = os.open(path.parent, os.O_RDONLY)
            stack.callback(os.close, folder)
            fcntl.flock(folder, fcntl.LOCK_EX)
            yield
    except OSError as error:
        raise ModelError(f"Can't write {path}: {error.strerror}") from None


def _replace(path: Path, data: bytes) -> None:
    partial = path.with_name(path.name + ".partial")
    with partial.open("wb") as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())
    partial.replace(path)


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def _manifest_digest(manifest: Mapping[str, Any]) -> str:
    return _digest(json.dumps(manifest, sort_keys=True).encode())


def _stored_name(name: str, digest: str) -> str:
    stem, _, suffix = name.rpartition(".")
    return f"{stem}.{digest[:16]}.{suffix}"


def _damaged(folder: Path, cause: str) -> ModelError:
    return ModelError(f"The bundle in {folder} is damaged ({cause}). {_REMEDY}")
