"""Fetching a model's files from the Hugging Face hub, once."""

import os
import sys
from collections.abc import Sequence
from pathlib import Path

from dialogue import UserError, printable


def fetch(repository: str, files: Sequence[str]) -> Path:
    """The folder that holds the files. Once they are here, the hub hears no more."""
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    from huggingface_hub import hf_hub_download

    def folder(*, offline: bool) -> Path:
        paths = [hf_hub_download(repository, name, local_files_only=offline) for name in files]
        return Path(paths[0]).parent

    try:
        try:
            return folder(offline=True)
        except OSError:
            message = f"Fetching {repository} from the Hugging Face hub. This happens once."
            print(printable(message), file=sys.stderr, flush=True)
            return folder(offline=False)
    except (OSError, ValueError) as error:
        cause = str(error).partition("\n")[0]
        raise UserError(f"Can't fetch {repository} from the Hugging Face hub: {cause}") from None
