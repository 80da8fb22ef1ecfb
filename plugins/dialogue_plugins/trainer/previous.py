"""The understander as it was before the last training, and the way back to it."""

import filecmp
import json
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from dialogue import Catalog, Plugin, UserError
from dialogue.bot import make_state_folder
from dialogue_models.bundle import MANIFEST, open_bundle, save_bundle
from dialogue_models.errors import ModelError
from dialogue_models.search import storage
from dialogue_models.understander.model import KIND
from dialogue_plugins.corrections import append_lines, remove_lines
from dialogue_plugins.understander.loading import open_model
from dialogue_plugins.understander.model import Model
from dialogue_plugins.understander.plugin import UnderstanderPlugin
from dialogue_plugins.understander.settings import INDEX_FILE, index_paths


def find_understander(plugins: Iterable[Plugin]) -> UnderstanderPlugin | None:
    return next((p.instance for p in plugins if isinstance(p.instance, UnderstanderPlugin)), None)


class History:
    """Kept in the state folder, which is private and out of version control.

    A bot brings its search's index up to date whenever it starts, so the index as the last
    training left it is kept here too.
    """

    def __init__(self, understander: UnderstanderPlugin) -> None:
        self._settings, self._context = understander.settings, understander.context
        self._state = self._context.config.state
        self._previous = self._state / "previous-model"
        self._trained_index = self._state / f"trained-{INDEX_FILE}"
        self.changed = False

    def keep_index(self, *, replace: bool = False) -> None:
        """Call it before teaching, in case the bot has never been through `dialogue train`."""
        with suppress(OSError, UserError):
            if replace:
                self._trained_index.unlink(missing_ok=True)
            if (index := self._live_index()) and not self._trained_index.exists():
                make_state_folder(self._state)
                shutil.copy(index, self._trained_index)

    @contextmanager
    def replacing(self) -> Iterator[None]:
        """Train inside this. `changed` then says whether there is a new previous model."""
        copy = self._state / "model-in-training"
        self.keep_index()
        shutil.rmtree(copy, ignore_errors=True)
        try:
            # A model that is missing or damaged is nothing to go back to.
            with suppress(ModelError, OSError, UserError):
                if (self._settings.model / MANIFEST).exists():
                    make_state_folder(self._state)
                    _copy_bundle(self._settings.model, copy)
                if self._trained_index.exists():
                    copy.mkdir(exist_ok=True)
                    shutil.copy(self._trained_index, copy / INDEX_FILE)
            yield
            same = filecmp.cmpfiles(copy, self._settings.model, [MANIFEST, INDEX_FILE], False)[0]
            if any((copy / name).exists() and name not in same for name in (MANIFEST, INDEX_FILE)):
                shutil.rmtree(self._previous, ignore_errors=True)
                copy.rename(self._previous)
                self.changed = True
            self.keep_index(replace=True)
        finally:
            shutil.rmtree(copy, ignore_errors=True)

    def open_previous(self, catalog: Catalog) -> Model:
        settings = self._settings.model_copy(update={"model": self._previous, "data": []})
        return open_model(settings, self._context, catalog)

    def undo(self) -> list[str]:
        """Go back, and say what that took. A bot that reloads meanwhile gets one whole model."""
        if not self._previous.is_dir():
            raise UserError("There is no earlier model to go back to.")
        done = []
        if (self._previous / MANIFEST).exists():
            _copy_bundle(self._previous, self._settings.model)
            done.append(f"The earlier network is back in {self._settings.model}.")
        if (index := self._previous / INDEX_FILE).exists():
            path = self._settings.corrections
            newer, aside = self._newer_corrections(index), path.with_suffix(".undone.jsonl")
            append_lines(aside, newer)
            remove_lines(path, newer)
            index.replace(self._trained_index)
            done.append(f"Corrections moved to {aside}: {len(newer)}. The sheet is as you left it.")
        shutil.rmtree(self._previous)
        return done

    def _newer_corrections(self, index: Path) -> list[str]:
        """The search reads the file at every start, so going back means taking these out."""
        stored, path = storage.load(index, {}), self._settings.corrections
        if not stored or not path.exists():
            return []
        task, targets = stored.contents["task"], stored.contents["targets"]
        labels = {label for label, *_ in targets} | {None}
        pairs = {(text, label) for label, (asked, _), *_ in targets for text, *_ in asked}
        texts = {text for text, _ in pairs}
        newer = []
        for line in path.read_text("utf-8-sig").split("\n"):
            with suppress(ValueError, KeyError, TypeError):  # It is a file that users may edit.
                row = json.loads(line)
                text, label = row["text"], row["labels"][task]
                label = None if label in self._settings.out_of_scope else label
                # A label that the index lacks is that of an entry whose answer has been edited.
                if (text, label) not in pairs and (text not in texts or label in labels):
                    newer.append(line)
        return newer

    def _live_index(self) -> Path | None:
        return next(filter(Path.exists, index_paths(self._settings, self._context)), None)


def _copy_bundle(source: Path, target: Path) -> None:
    bundle = open_bundle(source, KIND)
    files = {name: bundle.read(name) for name in bundle.manifest["files"]}
    save_bundle(target, KIND, bundle.manifest, files)
