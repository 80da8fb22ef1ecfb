"""python -m dialogue_models.reader.rebuild DATA_FOLDER

Trains the reader and replaces its weights. If interrupted, the same command goes on from the last
round. The folder holds the corpora that README.md lists.
"""

import argparse
import logging
from pathlib import Path

import torch

from dialogue_models.bundle import write_atomically
from dialogue_models.checkpoints import Checkpoint
from dialogue_models.encoder.network import pretrained_layers
from dialogue_models.reader.model import GRAPH
from dialogue_models.reader.rebuild.mixture import Mixture
from dialogue_models.reader.rebuild.network import Network
from dialogue_models.reader.rebuild.training import train


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--rounds", type=int, default=96)
    parser.add_argument("--checkpoint", type=Path, default=Path("reader-checkpoint.pt"))
    parser.add_argument("--output", type=Path, default=GRAPH)
    options = parser.parse_args()
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s")
    torch.manual_seed(0)
    network = Network(pretrained_layers(4))
    checkpoint = Checkpoint(options.checkpoint, f"{options.rounds} rounds")
    train(network, Mixture(options.data), options.rounds, checkpoint=checkpoint)
    write_atomically(options.output, network.export())


if __name__ == "__main__":
    main()
