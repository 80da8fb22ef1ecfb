"""How a network is shaped and trained."""

from dataclasses import dataclass, replace
from typing import Literal

from dialogue_models.encoder.model import CURRENT

_MANY_ROWS = 3000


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
    """Add linear models' scores to the network's, and favour the slot values of the data."""
    encoder: str | None = CURRENT
    """Which of the package's encoders reads Japanese and English."""
    pretrained: str | None = None
    """An encoder to read every language in its place: a name on Hugging Face, or a folder."""
    method: Literal["paper", "cycle"] = "cycle"
    """`paper` is SGD as in section 3.4; `cycle` is one cycle of AdamW, a language to a batch."""
    epochs: int = 10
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
        encoder=None,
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


def preset_for(name: str, rows: int, has_slots: bool) -> Recipe:
    """With many rows, the default takes fewer and larger steps. Only slots need many epochs."""
    recipe = PRESETS[name]
    if recipe.method == "paper" or rows < _MANY_ROWS:
        return recipe
    return replace(recipe, batch=64, learning_rate=0.008, epochs=10 if has_slots else 5)
