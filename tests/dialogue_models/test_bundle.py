import json
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from dialogue_models.bundle import MANIFEST, is_current, open_bundle, save_bundle
from dialogue_models.errors import ModelError

KILLED_WHILE_SAVING = """
import os, signal, sys
from pathlib import Path
from dialogue_models.bundle import save_bundle

writes = 0
def sync(file):
    global writes
    writes += 1
    if writes == int(sys.argv[2]):
        os.kill(os.getpid(), signal.SIGKILL)
os.fsync = sync
save_bundle(Path(sys.argv[1]), "toy", {"version": 2}, {"a.onnx": b"new a", "b.json": b"new b"})
"""


@pytest.fixture
def folder(tmp_path):
    save_bundle(tmp_path, "toy", {"version": 1}, {"a.onnx": b"old a", "b.json": b"old b"})
    return tmp_path


def edit_manifest(folder, **changes):
    manifest = json.loads((folder / MANIFEST).read_text())
    (folder / MANIFEST).write_text(json.dumps(manifest | changes))


def test_saving_again_replaces_the_model_and_keeps_other_files(folder):
    (folder / "README.md").write_text("a model card")
    save_bundle(folder, "toy", {"version": 2}, {"a.onnx": b"new a"})
    assert open_bundle(folder, "toy").read("a.onnx") == b"new a"
    assert sorted(path.suffix for path in folder.iterdir()) == [".json", ".md", ".onnx"]
    assert is_current(folder, "toy", version=2)
    assert not is_current(folder, "toy", version=1)


@pytest.mark.parametrize("write", [1, 2, 3])
def test_being_killed_while_saving_leaves_the_old_model(folder, write):
    killed = subprocess.run([sys.executable, "-c", KILLED_WHILE_SAVING, folder, str(write)])
    assert killed.returncode == -signal.SIGKILL
    assert is_current(folder, "toy", version=1)
    save_bundle(folder, "toy", {}, {"a.onnx": b"newer"})
    assert len(list(folder.iterdir())) == 2


def test_saves_at_the_same_time_leave_one_of_them_whole(folder):
    together = threading.Barrier(4)

    def save(writer):
        together.wait()
        files = {"same.npz": b"shared", **{f"n{n}.onnx": bytes([writer, n]) for n in range(4)}}
        save_bundle(folder, "toy", {"writer": writer}, files)

    with ThreadPoolExecutor(4) as pool:
        for _ in range(10):
            list(pool.map(save, range(4)))
            assert is_current(folder, "toy")
            assert len(list(folder.iterdir())) == 6


@pytest.mark.parametrize("content", [b"old", b"OLD a", None], ids=["cut", "altered", "missing"])
def test_a_damaged_file_is_named(folder, content):
    (path,) = folder.glob("a.*.onnx")
    path.write_bytes(content) if content else path.unlink()
    with pytest.raises(ModelError, match=f"damaged.*{path.name}.*dialogue train"):
        open_bundle(folder, "toy").read("a.onnx")
    assert not is_current(folder, "toy")


@pytest.mark.parametrize("content", [b"", b'{"format_version": 1, "ki', b"[]", b"\xff\xfe\xfd"])
def test_an_unreadable_manifest_is_named(folder, content):
    (folder / MANIFEST).write_bytes(content)
    with pytest.raises(ModelError, match=r"damaged.*manifest\.json"):
        open_bundle(folder, "toy")


def test_an_altered_manifest_is_refused(folder):
    edit_manifest(folder, version=3)
    with pytest.raises(ModelError, match="doesn't match its digest"):
        open_bundle(folder, "toy")


def test_a_newer_bundle_is_neither_loaded_nor_taken_for_out_of_date(folder):
    edit_manifest(folder, format_version=99)
    with pytest.raises(ModelError, match="version 99, newer"):
        is_current(folder, "toy")


def test_a_missing_bundle_or_another_kind_is_named(folder):
    with pytest.raises(ModelError, match=r"no trained toy.*dialogue train"):
        open_bundle(folder / "nowhere", "toy")
    with pytest.raises(ModelError, match="kind toy, not generator"):
        open_bundle(folder, "generator")


def test_a_folder_that_cannot_be_made_is_named(folder):
    with pytest.raises(ModelError, match=r"Can't write .*manifest\.json"):
        save_bundle(folder / MANIFEST, "toy", {}, {})
