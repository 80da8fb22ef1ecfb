"""The parts of the network. Equation numbers are the paper's; B is batch, T words, U units."""

from collections.abc import Mapping

import torch
from torch import Tensor, nn

from dialogue_models.understander.features import UNIT_BUCKETS
from dialogue_models.understander.recipe import Recipe
from dialogue_models.understander.tagging import grammar


class W2H(nn.Module):
    """Words to hidden states (equations 1, 2 and 8)."""

    def __init__(self, vocabularies: Mapping[str, int], vector_size: int, recipe: Recipe) -> None:
        super().__init__()
        self.languages = list(vocabularies)
        # From small embeddings, plain SGD takes many epochs to start learning.
        spread = 1.0 if recipe.method == "paper" else 0.1
        self.embeddings = nn.ModuleList(
            _embedding(size + 1, recipe.embedding, spread) for size in vocabularies.values()
        )
        self.dropout = Dropout(recipe.dropout)
        self.ahead = nn.LSTM(recipe.embedding + vector_size, recipe.hidden, batch_first=True)
        self.back = nn.LSTM(recipe.embedding + vector_size, recipe.hidden, batch_first=True)

    def forward(self, lang: str, words: Tensor, vectors: Tensor, mask: Tensor | None) -> Tensor:
        embedded = self.embeddings[self.languages.index(lang)](words).sum(2)
        inputs = self.dropout(torch.cat([embedded, vectors], 2))
        # Reversing each row by hand equals packing it, and lets torch use its fast CPU kernel.
        back = _reverse(self.back(_reverse(inputs, mask))[0], mask)
        states: Tensor = self.dropout(torch.cat([self.ahead(inputs)[0], back], 2))
        return states  # (B, T, 2 * hidden)


class EncoderBlock(nn.Module):
    """The frozen encoder's states as one more W2H block, which every language and task shares."""

    def __init__(self, view_size: int, width: int, recipe: Recipe) -> None:
        super().__init__()
        # No bias, so that a view of zeros adds nothing.
        self.layers = nn.Sequential(
            Dropout(recipe.dropout / 2),
            nn.Linear(view_size, width, bias=False),
            Dropout(recipe.dropout),
        )

    def forward(self, view: Tensor) -> Tensor:
        states: Tensor = self.layers(view)
        return states  # (B, T, width)


class H2O(nn.Module):
    """Hidden states to a task's logits, by attention (equations 3 to 5 and 9)."""

    def __init__(self, width: int, labels: int, recipe: Recipe) -> None:
        super().__init__()
        self.key = nn.Linear(width, recipe.context)
        self.context = nn.Linear(recipe.context, 1, bias=False)
        self.output = nn.Linear(width, labels)

    def forward(self, states: Tensor, mask: Tensor | None, units: Tensor) -> Tensor:
        logits: Tensor = self.output(_pool(states, self.context(self.key(states).tanh()), mask))
        return logits  # (B, labels)


class Tagger(nn.Module):
    """The slots' H2O block: a score for each tag on each unit."""

    def __init__(self, width: int, slots: int, recipe: Recipe) -> None:
        super().__init__()
        self.word = nn.Linear(width, recipe.hidden)
        self.attention = nn.Linear(width, 1)
        self.sentence = nn.Linear(width, recipe.hidden)
        self.unit = _embedding(UNIT_BUCKETS, recipe.hidden, 0.02)
        self.output = nn.Linear(recipe.hidden, 2 * slots + 1)

    def forward(self, states: Tensor, mask: Tensor | None, units: Tensor) -> Tensor:
        sentence = self.sentence(_pool(states, self.attention(states), mask))
        words = _take(self.word(states) + sentence[:, None], units[:, :, 0])
        scores: Tensor = self.output((words + self.unit(units[:, :, 1:]).sum(2)).relu())
        return scores  # (B, U, tags)


class Chain(nn.Module):
    """A conditional random field over the tags."""

    grammar: Tensor

    def __init__(self, slots: int) -> None:
        super().__init__()
        self.register_buffer("grammar", torch.from_numpy(grammar(slots)))
        self.learned = nn.Parameter(torch.zeros_like(self.grammar))

    def transitions(self) -> Tensor:
        return self.grammar + self.learned

    def forward(self, scores: Tensor, tags: Tensor) -> Tensor:
        """Each row's negative log likelihood. Tags are -1 past a row's end."""
        real, tags = tags >= 0, tags.clamp(min=0)
        transitions = self.transitions()
        scores = scores.log_softmax(2)
        before = nn.functional.pad(tags[:, :-1], (1, 0))
        gold = scores.gather(2, tags[:, :, None])[:, :, 0] + transitions[before, tags]
        # The forward algorithm, on probabilities that are rescaled at each step.
        moves, totals = transitions.exp(), []
        reach = moves[:1]
        for step in (scores.exp() + 1e-12).unbind(1):
            reach = reach * step
            totals.append(reach.sum(1, keepdim=True))
            reach = reach / totals[-1] @ moves
        return ((torch.cat(totals, 1).log() - gold) * real).sum(1)


class Dropout(nn.Module):
    """Drops the same features of every word, which takes far fewer random numbers."""

    def __init__(self, rate: float) -> None:
        super().__init__()
        self.rate = rate

    def forward(self, states: Tensor) -> Tensor:
        if not self.training or not self.rate:
            return states
        return states * ((torch.rand_like(states[:, :1]) >= self.rate) / (1 - self.rate))


def _embedding(count: int, size: int, spread: float) -> nn.Embedding:
    embedding = nn.Embedding(count, size)
    nn.init.normal_(embedding.weight, std=spread)
    return embedding


def _pool(states: Tensor, scores: Tensor, mask: Tensor | None) -> Tensor:
    if mask is not None:
        scores = scores.masked_fill(~mask[:, :, None], -torch.inf)
    return (scores.transpose(1, 2).softmax(2) @ states).squeeze(1)


def _reverse(states: Tensor, mask: Tensor | None) -> Tensor:
    if mask is None:
        return states.flip(1)
    steps = torch.arange(states.shape[1], device=states.device)
    return _take(states, torch.where(mask, mask.sum(1, keepdim=True) - 1 - steps, steps))


def _take(states: Tensor, positions: Tensor) -> Tensor:
    """Row by row, the states at `positions`."""
    if torch.jit.is_tracing():  # type: ignore[attr-defined]
        return states.index_select(1, positions[0])
    starts = torch.arange(len(states), device=states.device)[:, None] * states.shape[1]
    taken = states.flatten(0, 1).index_select(0, (starts + positions).flatten())
    return taken.unflatten(0, positions.shape)  # type: ignore[no-any-return]
