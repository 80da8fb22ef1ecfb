"""Training state that survives an interruption."""

import io
from dataclasses import dataclass
from pathlib import Path
from pickle import UnpicklingError
from typing import Any

import torch

from dialogue_models.bundle import write_atomically


@dataclass(frozen=True)
class Checkpoint:
    path: Path
    run: str
    """A digest of the data and settings; another run's checkpoint is ignored."""

    def load(self) -> dict[str, Any] | None:
        try:
            saved = torch.load(self.path, map_location="cpu", weights_only=True)
        except (OSError, EOFError, RuntimeError, UnpicklingError):
            return None  # Missing or damaged: starting again loses only time.
        return saved["state"] if saved["run"] == self.run else None

    def save(self, state: dict[str, Any]) -> None:
        data = io.BytesIO()
        torch.save({"run": self.run, "state": state}, data)
        write_atomically(self.path, data.getvalue())

    def discard(self) -> None:
        self.path.unlink(missing_ok=True)
