"""The settings that shape and train a generator."""

from dataclasses import dataclass, fields
from typing import Literal


@dataclass(frozen=True)
class Recipe:
    __pydantic_config__ = {"extra": "forbid", "allow_inf_nan": False}

    tokens: Literal["subword", "word"] = "subword"
    vocabulary: int = 6000
    """The most subwords or words to know."""
    context: int = 0
    """How many turns before the prompt the encoder also reads."""
    max_characters: int = 160
    """Longer turns aren't trained on."""
    max_pairs: int = 0
    """Train on a random sample of this many pairs, or on all if 0."""

    attention: Literal["none", "dot", "general", "concat"] = "general"
    embedding: int = 256
    hidden: int = 256
    layers: int = 1
    bidirectional: bool = True
    tied: bool = True
    """Use the embeddings as the output layer too."""
    shortcuts: bool = True
    """Add residual connections and a feed-forward layer, and let attention read the embeddings."""
    copying: bool = True
    """Let the decoder point at the prompt's tokens, so that it can repeat a word it never saw."""
    dropout: float = 0.15

    optimizer: Literal["muon", "adamw", "sgd"] = "muon"
    """SGD's rate is constant. The others' warms up and then falls to zero."""
    learning_rate: float = 0.002
    weight_decay: float = 0.1
    clip: float = 25
    """The largest gradient norm, for a loss summed over each reply and averaged over the batch."""
    batch_size: int = 128
    epochs: int = 3
    min_steps: int = 200
    """A small corpus gets more epochs, until it has had this many steps."""
    unprompted: float = 0.08
    """The share of turns also learnt with no prompt, to recognise dull replies and gibberish."""
    voice_epochs: int = 6
    """Passes over the `voice`, which follow the `epochs`."""
    voice_share: float = 0.5
    """The voice's share of the batches meanwhile. The rest keep the corpus from being forgotten."""
    checks: int = 20
    """How many times to score the held-out pairs."""
    patience: int = 5
    """Stop after this many checks without a gain and keep the best weights. 0 keeps the last."""
    seed: int = 0

    def __post_init__(self) -> None:
        least = dict.fromkeys(("embedding", "layers", "batch_size", "checks", "max_characters"), 1)
        least |= {"voice_epochs": 1, "hidden": 2, "vocabulary": 300}
        for field in fields(self):
            value, floor = getattr(self, field.name), least.get(field.name, 0)
            if not isinstance(value, str) and value < floor:
                raise ValueError(f"{field.name} must be at least {floor}")
        if not self.epochs and not self.min_steps:
            raise ValueError("epochs or min_steps must be at least 1")
        if self.dropout >= 1 or self.unprompted > 1 or not 0 < self.voice_share <= 1:
            raise ValueError("dropout, unprompted and voice_share are shares, from 0 to 1")
        if self.bidirectional and self.hidden % 2:
            raise ValueError("hidden must be even, to be split between the two directions")
        if self.context and self.tokens == "word":
            raise ValueError("context needs subword tokens, since history isn't tokenised")


PRESETS = {
    "small": Recipe(),
    "large": Recipe(
        context=2, hidden=448, dropout=0.1, batch_size=256, epochs=5, unprompted=0.04, checks=14
    ),
    # The thesis gives the layers, units, batch, rate, steps and pairs. The rest follows Luong.
    "thesis": Recipe(
        tokens="word",
        vocabulary=16000,
        max_characters=60,
        max_pairs=44000,
        embedding=512,
        hidden=512,
        layers=4,
        bidirectional=False,
        tied=False,
        shortcuts=False,
        copying=False,
        dropout=0,
        optimizer="sgd",
        learning_rate=0.05,
        weight_decay=0,
        clip=5,
        batch_size=8,
        epochs=0,
        min_steps=60000,
        unprompted=0,
        checks=30,
        patience=0,
    ),
}
