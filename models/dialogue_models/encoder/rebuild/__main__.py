"""Rebuild the encoder's files. Run it again after an interruption, and it resumes."""

import argparse
from pathlib import Path

from dialogue_models.checkpoints import Checkpoint
from dialogue_models.encoder.model import CURRENT
from dialogue_models.encoder.network import export
from dialogue_models.encoder.rebuild import corpora, pruning, tuning


def main() -> None:
    parser = argparse.ArgumentParser("python -m dialogue_models.encoder.rebuild", None, __doc__)
    parser.add_argument("data", type=Path, help="the folder of the corpora in the model card")
    parser.add_argument("out", type=Path, help="where to write the files and a checkpoint")
    options = parser.parse_args()
    options.out.mkdir(parents=True, exist_ok=True)
    if not (options.out / "scales.npy").exists():
        pruning.prune(corpora.english_texts(options.data), options.out)
    checkpoint = Checkpoint(options.out / "checkpoint.pt", CURRENT)
    network = tuning.tune(corpora.sources(options.data), checkpoint)
    (options.out / f"{CURRENT}.onnx").write_bytes(export(tuning.blend(network)))
    checkpoint.discard()


if __name__ == "__main__":
    main()
