"""How a network is shaped and trained."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Recipe:
    sharing: str = "d"
    """The name of a sharing strategy."""
    embedding: int = 64
    hidden: int = 128
    """LSTM units in each direction."""
    context: int = 64
    """The size of the attention's context vector."""
    min_count: int = 1
    """Words seen less often than this are unknown."""
    subwords: bool = True
    """Embed a word's affixes, reading and dictionary form with it."""
    lexicon: bool = True
    """Read the word vectors that come with the package."""
    ngrams: bool = True
    """Add a linear model's scores over word and character n-grams to the network's."""
    pretrained: str | None = None
    """An encoder's name on the Hugging Face hub, or its folder."""
    method: Literal["paper", "cycle"] = "cycle"
    """`paper` is SGD as in section 3.4; `cycle` is one cycle of AdamW, a language to a batch."""
    epochs: int = 12
    batch: int = 32
    learning_rate: float = 0.006
    dropout: float = 0.35
    word_dropout: float = 0.15
    slot_dropout: float = 0.25
    """The share of rows whose slots' words are treated as unknown."""
    label_smoothing: float = 0.1
    patience: int = 4
    """Stop after this many epochs without a better dev loss."""
    seed: int = 0


PRESETS = {
    "default": Recipe(),
    "paper": Recipe(
        sharing="g",
        embedding=128,
        hidden=400,
        context=400,
        min_count=2,
        subwords=False,
        lexicon=False,
        ngrams=False,
        method="paper",
        epochs=30,
        learning_rate=1.0,
        dropout=0.0,
        word_dropout=0.0,
        slot_dropout=0.0,
        label_smoothing=0.0,
        patience=3,
    ),
}
