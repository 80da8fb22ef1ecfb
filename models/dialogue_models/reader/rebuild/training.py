"""Fitting the network to a stream of partly labelled examples."""

import logging
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from random import Random
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

from dialogue_models.checkpoints import Checkpoint
from dialogue_models.encoder.network import embed_batch
from dialogue_models.hardware import has_bfloat16
from dialogue_models.reader import labels
from dialogue_models.reader.features import Window, featurise
from dialogue_models.reader.labels import ACTS, OUTSIDE, ROLES, TAGS, beginning
from dialogue_models.reader.rebuild.examples import Example
from dialogue_models.reader.rebuild.network import Network

log = logging.getLogger(__name__)

_BATCH_PIECES = 900
_UNKNOWN = -1
_CUT_WEIGHT = 4.0
"""Whole examples outnumber cut ones by about this, and `finished` should assume even odds."""
_SMOOTHING = 0.01


class Row(NamedTuple):
    window: Window
    tags: NDArray[np.bool_]
    """(U, TAGS): the tags that each unit may have."""
    targets: NDArray[np.int64]
    """(U, 3): each unit's role, `answers` and `opens`, or _UNKNOWN."""
    acts: list[bool]
    finished: bool


def to_row(example: Example) -> Row | None:
    """None for an example that is empty or needs more than one window."""
    spans, windows = featurise(example.question, example.text)
    if len(windows) != 1:
        return None
    starts = np.array([start for start, _ in spans])
    tags = np.zeros((len(spans), TAGS), bool)
    targets = np.full((len(spans), 3), _UNKNOWN)
    targets[:, 2] = 0 if example.requests_labelled else _UNKNOWN
    between = [OUTSIDE, *(beginning(kind) + n for kind in example.unlabelled for n in (0, 1))]
    end = 0
    for part in example.parts:
        start, end = end, end + len(part.text)
        first, stop = starts.searchsorted([start, end])
        if part.opens and first < len(spans):
            targets[first, 2] = 1
        if part.unlabelled:
            tags[first:stop] = True
            if part.role != "given" and not part.kind:
                targets[first:stop, 0] = ROLES.index(part.role)
        elif part.kind and (part.kind != "text" or part.answers) and first < stop:
            tags[first, beginning(part.kind)] = True
            tags[first + 1 : stop, beginning(part.kind) + 1] = True
            targets[first:stop, 0] = ROLES.index(part.role)
            targets[first:stop, 1] = part.answers
        else:
            tags[first:stop, between] = True
    return Row(windows[0], tags, targets, [act in example.acts for act in ACTS], example.finished)


def _batches(rows: list[Row], random: Random) -> list[list[Row]]:
    """Rows of like length together, so that little of the work is padding."""
    batches: list[list[Row]] = [[]]
    for row in sorted(rows, key=lambda row: len(row.window.ids)):
        if (len(batches[-1]) + 1) * len(row.window.ids) > _BATCH_PIECES:
            batches.append([])
        batches[-1].append(row)
    random.shuffle(batches)
    return batches


def _padded(arrays: Sequence[object], padding: int) -> Tensor:
    return pad_sequence([torch.as_tensor(np.array(array)) for array in arrays], True, padding)


def _any_of(log_chances: Tensor, allowed: Tensor) -> Tensor:
    """The negative log of the chance that the label is one of those allowed."""
    return -log_chances.masked_fill(~allowed, -1e4).logsumexp(-1)


def _losses(network: Network, rows: list[Row]) -> dict[str, Tensor]:
    """Each is a sum over the rows."""
    embeddings, mask = embed_batch([row.window.ids for row in rows])
    segments = _padded([row.window.segments for row in rows], 0)
    units = _padded([row.window.units for row in rows], 0)
    with torch.autocast("cpu", torch.bfloat16, enabled=has_bfloat16()):
        scores, acts, finished = network(embeddings, segments, units, mask)
    roles, answers, opens = _padded([row.targets for row in rows], _UNKNOWN).unbind(2)
    whole = torch.tensor([row.finished for row in rows])

    def binary(logits: Tensor, targets: Tensor) -> Tensor:
        each = functional.binary_cross_entropy_with_logits(
            logits, targets.float(), reduction="none"
        )
        return (each * (targets != _UNKNOWN)).sum()

    role_scores = scores[..., labels.ROLE_SCORES].flatten(0, 1)
    role = functional.nll_loss(role_scores, roles.flatten(), ignore_index=_UNKNOWN, reduction="sum")
    weights = torch.where(whole, 1.0, _CUT_WEIGHT)
    ending = functional.binary_cross_entropy(finished, whole.float(), weights, reduction="sum")
    act = _any_of(acts, torch.tensor([row.acts for row in rows])) - _SMOOTHING * acts.mean(1)
    return {
        "tags": 0.5 * _any_of(scores[..., :TAGS], _padded([row.tags for row in rows], 1)).sum(),
        "roles": 0.4 * role,
        "answers": 0.2 * binary(scores[..., labels.ANSWERS_SCORE], answers),
        "opens": 0.7 * binary(scores[..., labels.OPENS_SCORE], opens),
        "acts": act.sum(),
        "finished": 0.6 * ending,
    }


def train(
    network: Network,
    examples: Callable[[Random], Iterator[Example]],
    rounds: int,
    rate: float = 3e-4,
    checkpoint: Checkpoint | None = None,
) -> None:
    """Each round draws fresh examples, from a seed of its own so that it can be resumed."""
    body = list(network.transformer.parameters())
    heads = [w for name, w in network.named_parameters() if not name.startswith("transformer.")]
    peaks = (rate, 4 * rate)
    optimiser = torch.optim.AdamW(
        [{"params": body}, {"params": heads}], betas=(0.9, 0.98), weight_decay=0.02, fused=True
    )
    first = 0
    if checkpoint and (saved := checkpoint.load()):
        network.load_state_dict(saved["network"])
        optimiser.load_state_dict(saved["optimiser"])
        first = saved["rounds"]
    network.train()
    for done in range(first, rounds):
        random = Random(done)
        rows = [row for example in examples(random) if (row := to_row(example))]
        batches = _batches(rows, random)
        totals: dict[str, float] = defaultdict(float)
        for n, batch in enumerate(batches):
            progress = (done + (n + 1) / len(batches)) / rounds
            for group, peak in zip(optimiser.param_groups, peaks, strict=True):
                group["lr"] = peak * min(progress / 0.05, 1, (1.01 - progress) / 0.7)
            losses = _losses(network, batch)
            optimiser.zero_grad()
            (torch.stack(list(losses.values())).sum() * len(batches) / len(rows)).backward()
            torch.nn.utils.clip_grad_norm_(network.parameters(), 2.0)
            optimiser.step()
            for name, loss in losses.items():
                totals[name] += loss.item() / len(rows)
        report = ", ".join(f"{name} {loss:.3f}" for name, loss in totals.items())
        log.info("Round %d of %d: %s", done + 1, rounds, report)
        if checkpoint:
            state = {"network": network.state_dict(), "optimiser": optimiser.state_dict()}
            checkpoint.save({**state, "rounds": done + 1})
