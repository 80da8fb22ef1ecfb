"""JoeyNMT's beam search on a GRU network of the `large` preset's size, in CPU time on one thread.

    python benchmarks/versus_joeynmt.py [STEPS]

Its weights are random, so every search takes STEPS steps. docs/generator-results.md has the set-up.
"""

import statistics
import sys
import time
from types import SimpleNamespace

import torch
from joeynmt.model import build_model
from joeynmt.search import beam_search
from joeynmt.vocabulary import Vocabulary

from dialogue_models.generator.recipe import PRESETS

SOURCE_TOKENS = 13


def build() -> torch.nn.Module:
    recipe, specials = PRESETS["large"], {"lang_tags": [], "sep_token": None}
    for number, name in enumerate(("unk", "pad", "bos", "eos")):
        specials |= {f"{name}_token": name, f"{name}_id": number}
    words = Vocabulary(list(map(str, range(recipe.vocabulary - 4))), SimpleNamespace(**specials))
    both = {"type": "recurrent", "embeddings": {"embedding_dim": recipe.embedding}}
    config = {
        "encoder": both | {"hidden_size": recipe.hidden // 2, "bidirectional": True},
        "decoder": both | {"hidden_size": recipe.hidden, "attention": "luong"},
    }
    return build_model(config, words, words).eval()


@torch.inference_mode()
def milliseconds(model: torch.nn.Module, steps: int) -> float:
    source = torch.randint(4, 1000, (1, SOURCE_TOKENS))
    mask, length = torch.ones(1, 1, SOURCE_TOKENS, dtype=torch.bool), torch.tensor([SOURCE_TOKENS])
    began = time.process_time()
    states, final, *_ = model(return_type="encode", src=source, src_length=length, src_mask=mask)
    beam_search(model, 4, states, final, mask, max_output_length=steps, alpha=1)
    return (time.process_time() - began) * 1000


if __name__ == "__main__":
    torch.set_num_threads(1)
    model, steps = build(), int(sys.argv[1]) if sys.argv[1:] else 16
    times = [milliseconds(model, steps) for _ in range(100)]
    print(f"beam 4, {steps} steps: {statistics.median(times):.1f} ms")
