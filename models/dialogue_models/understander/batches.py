"""Rows as arrays, grouped into the data sets that training interleaves."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from dialogue_models.understander.arrays import Array
from dialogue_models.understander.features import Vocabulary, encode_units
from dialogue_models.understander.rows import SLOTS, Row
from dialogue_models.understander.tagging import split_units, to_tags


class Sample(NamedTuple):
    words: Array
    vectors: Array
    view: Array
    units: Array
    targets: dict[str, Array]
    """By task: the label's number, or the slots' tags. -1 where the row doesn't say."""


class Batch(NamedTuple):
    words: Tensor
    vectors: Tensor
    view: Tensor
    units: Tensor
    mask: Tensor
    targets: dict[str, Tensor]


class Dataset(NamedTuple):
    lang: str
    tasks: Sequence[str]
    train: Sequence[Sample]
    dev: Sequence[Sample]


def to_sample(
    row: Row,
    vocabulary: Vocabulary,
    labels: Mapping[str, Sequence[str]],
    vectors: Array,
    view: Array,
) -> Sample:
    units = split_units(row.text, row.words) if SLOTS in labels else []
    targets: dict[str, Array] = {}
    for task, names in labels.items():
        if task != SLOTS:
            label = row.labels.get(task, "")
            targets[task] = np.array(names.index(label) if label in names else -1)
        elif row.slots is None:
            targets[task] = np.full(len(units), -1)
        else:
            targets[task] = np.array(to_tags(units, row.slots, names))
    return Sample(
        vocabulary.encode(row.words), vectors, view, encode_units(row.words, units), targets
    )


def dataset(
    lang: str, tasks: Sequence[str], train: Sequence[Sample], dev: Sequence[Sample]
) -> Dataset:
    """The samples that say something about any of the tasks."""

    def useful(samples: Sequence[Sample]) -> list[Sample]:
        return [one for one in samples if any(one.targets[task].min() >= 0 for task in tasks)]

    return Dataset(lang, tasks, useful(train), useful(dev))


def collate(samples: Sequence[Sample], device: torch.device) -> Batch:
    def padded(arrays: Sequence[Array], filler: int = 0) -> Tensor:
        shapes = {array.shape for array in arrays}
        if len(shapes) == 1:
            return torch.from_numpy(np.array(arrays)).to(device)
        shape = [max(sizes) for sizes in zip(*shapes, strict=True)]
        whole: Any = np.full((len(arrays), *shape), filler, arrays[0].dtype)
        for index, array in enumerate(arrays):
            whole[index, *map(slice, array.shape)] = array
        return torch.from_numpy(whole).to(device)

    words, vectors, view, units, targets = zip(*samples, strict=True)
    numbers = padded(words, -1)
    return Batch(
        numbers.clamp(min=0),
        padded(vectors),
        padded(view).float(),
        padded(units),
        numbers[:, :, 0] >= 0,
        {task: padded([one[task] for one in targets], -1) for task in targets[0]},
    )
