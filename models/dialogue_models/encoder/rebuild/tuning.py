"""Contrastive tuning: a text should be nearer to its own group than to the rest of the batch."""

import random
from collections.abc import Mapping, Sequence

import torch
from torch import Tensor
from torch.nn import functional

from dialogue_models.checkpoints import Checkpoint
from dialogue_models.encoder.network import Transformer, embed_batch, pretrained_layers
from dialogue_models.encoder.rebuild.corpora import Source
from dialogue_models.encoder.vocabulary import END, START, load_vocabulary
from dialogue_models.hardware import has_bfloat16

STEPS = 300
LAYERS = 12
_GROUPS = 32
_NEIGHBOURS = 4
_MOST_PIECES = 48
_TEMPERATURE = 0.05
_LEARNING_RATE = 1e-4
_BLEND = 0.7
_CHUNK = 24
_SAVE_EVERY = 50


def tune(sources: Mapping[str, Source], checkpoint: Checkpoint) -> Transformer:
    network = pretrained_layers(LAYERS)
    optimiser = torch.optim.AdamW(network.parameters(), betas=(0.9, 0.98), fused=True)
    done = 0
    if saved := checkpoint.load():
        network.load_state_dict(saved["weights"])
        optimiser.load_state_dict(saved["optimiser"])
        done = saved["done"]
    names = [name for name, source in sources.items() for _ in range(source.share)]
    random.Random(0).shuffle(names)
    for step in range(done, STEPS):
        name = names[step % len(names)]
        texts, groups = _batch(sources[name], random.Random(step))
        loss = _loss(vectors(network, texts), groups)
        optimiser.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0, foreach=True)
        progress = (step + 0.5) / STEPS
        optimiser.param_groups[0]["lr"] = _LEARNING_RATE * min(progress / 0.1, (1 - progress) / 0.9)
        optimiser.step()
        print(f"step {step + 1} of {STEPS}, {name}: loss {loss.item():.3f}", flush=True)
        if (step + 1) % _SAVE_EVERY == 0:
            state = {"weights": network.state_dict(), "optimiser": optimiser.state_dict()}
            checkpoint.save({**state, "done": step + 1})
    return network.eval()


@torch.no_grad()
def blend(tuned: Transformer, share: float = _BLEND) -> Transformer:
    """Part of the way from the source's weights, which keeps what the tuning data doesn't cover."""
    network = pretrained_layers(LAYERS)
    for weight, target in zip(network.parameters(), tuned.parameters(), strict=True):
        weight.lerp_(target, share)
    return network


def _batch(source: Source, chance: random.Random) -> tuple[list[str], Tensor]:
    """Texts, and the number of each one's group."""
    run = _NEIGHBOURS if source.related else 1
    starts = range(chance.randrange(run), len(source.groups), run)
    chosen = chance.sample(starts, min(len(starts), _GROUPS // run))
    groups = [group for start in chosen for group in source.groups[start : start + run]]
    # A text that two groups share would be its own negative.
    numbers = {
        text: number
        for number, group in enumerate(groups)
        for text in chance.sample(group, min(len(group), source.texts))
    }
    return list(numbers), torch.tensor(list(numbers.values()))


def vectors(network: Transformer, texts: Sequence[str]) -> Tensor:
    rows = [[START, *load_vocabulary().ids(text)[:_MOST_PIECES], END] for text in texts]
    order = torch.tensor([len(row) for row in rows]).argsort()
    sums = []
    for chunk in order.split(_CHUNK):  # Of like lengths, so that little is padding.
        embeddings, mask = embed_batch([rows[index] for index in chunk.tolist()])
        with torch.autocast("cpu", torch.bfloat16, has_bfloat16()):
            sums.append((network(embeddings, mask) * mask[:, :, None]).sum(1))
    return functional.normalize(torch.cat(sums).float()[order.argsort()])


def _loss(points: Tensor, groups: Tensor) -> Tensor:
    """Each pair within a group, against the texts of the other groups."""
    scores = points @ points.T / _TEMPERATURE
    together = groups[:, None] == groups
    others = scores.masked_fill(together, -torch.inf).logsumexp(1, keepdim=True)
    pairs = together & ~torch.eye(len(groups), dtype=torch.bool)
    return functional.softplus(others - scores)[pairs].mean()
