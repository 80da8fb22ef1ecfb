"""The encoder, the attention and the decoder. Equation numbers are the thesis's."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from dialogue_models.generator.output_loss import TargetProbability
from dialogue_models.generator.recipe import Recipe
from dialogue_models.generator.vocabulary import PAD

_POINTER_SIZE = 64


class Memory(NamedTuple):
    keys: Tensor  # [batch, source, hidden]
    values: Tensor  # [batch, source, hidden (+ embedding)]
    marks: Tensor  # [batch, source, pointer]
    state: Tensor  # [layers, batch, hidden]


class EncoderLayer(nn.Module):
    """Exact on padded rows without packing, which is slow on a CPU and can't be a CUDA graph."""

    def __init__(self, inputs: int, recipe: Recipe) -> None:
        super().__init__()
        count = 1 + recipe.bidirectional
        self.directions = nn.ModuleList(
            nn.GRU(inputs, recipe.hidden // count, batch_first=True) for _ in range(count)
        )

    def forward(self, inputs: Tensor, mirror: Tensor) -> tuple[Tensor, Tensor]:
        """Every state and the final one. `mirror` reverses each row but for its padding."""
        ahead = self.directions[0](inputs)[0]
        states, finals = [ahead], [_pick(ahead, mirror[:, :1])]
        if len(self.directions) == 2:
            behind = _pick(self.directions[1](_pick(inputs, mirror))[0], mirror)
            states.append(behind)
            finals.append(behind[:, :1])
        return torch.cat(states, 2), torch.cat(finals, 2)[:, 0]


class Attention(nn.Module):
    """Luong's global attention. What depends only on the source is computed once, in `keys`."""

    def __init__(self, recipe: Recipe) -> None:
        super().__init__()
        size = recipe.hidden
        self.concat = recipe.attention == "concat"
        learnt = recipe.attention in ("general", "concat")
        self.keys = nn.Linear(size, size, bias=False) if learnt else nn.Identity()
        if self.concat:
            self.query = nn.Linear(size, size)
            self.score = nn.Linear(size, 1, bias=False)

    def forward(self, states: Tensor, keys: Tensor, padding: Tensor | None) -> Tensor:
        scores: Tensor
        if self.concat:
            mixed = self.query(states)[:, :, None] + keys[:, None]
            scores = self.score(mixed.tanh())[..., 0]
        else:
            scores = states @ keys.transpose(1, 2)
        if padding is not None:
            scores = scores.masked_fill(padding[:, None], -torch.inf)
        return scores.softmax(2)  # (1) [batch, target, source]


class Pointer(nn.Module):
    """Shares each step's probability between the prompt's tokens and, last, the vocabulary."""

    def __init__(self, features: int, values: int) -> None:
        super().__init__()
        self.marks = nn.Linear(values, _POINTER_SIZE)
        self.query = nn.Linear(features, _POINTER_SIZE + 2)

    def forward(self, features: Tensor, marks: Tensor, source: Tensor, latest: Tensor) -> Tensor:
        query, going_on, vocabulary = self.query(features).split([_POINTER_SIZE, 1, 1], 2)
        scores = query @ marks.transpose(1, 2) * _POINTER_SIZE**-0.5
        # A word of several tokens is copied whole by pointing just past the latest one.
        before = torch.cat([source[:, :1], source[:, :-1]], 1)
        scores = scores + (before[:, None] == latest[:, :, None]) * (going_on + 2)
        scores = scores.masked_fill((source == PAD)[:, None], -torch.inf)
        scores = torch.cat([scores, vocabulary + 4], 2)  # [batch, target, source + 1]
        return scores.float().softmax(2)


class FeedForward(nn.Module):
    def __init__(self, size: int) -> None:
        super().__init__()
        self.block = nn.Sequential(
            nn.LayerNorm(size), nn.Linear(size, 4 * size), nn.ReLU(), nn.Linear(4 * size, size)
        )
        self.norm = nn.LayerNorm(size)

    def forward(self, inputs: Tensor) -> Tensor:
        outputs: Tensor = self.norm(inputs + self.block(inputs))
        return outputs


class Seq2Seq(nn.Module):
    def __init__(self, recipe: Recipe, vocabulary_size: int) -> None:
        super().__init__()
        self.recipe = recipe
        inputs = [recipe.embedding] + [recipe.hidden] * (recipe.layers - 1)
        self.embedding = nn.Embedding(vocabulary_size, recipe.embedding)
        self.encoder = nn.ModuleList(EncoderLayer(size, recipe) for size in inputs)
        self.decoder = nn.ModuleList(nn.GRU(n, recipe.hidden, batch_first=True) for n in inputs)
        self.attention = Attention(recipe)
        context = recipe.hidden + recipe.shortcuts * recipe.embedding
        features = recipe.hidden + (recipe.attention != "none") * context
        self.combine = nn.Linear(features, recipe.embedding)
        self.activation = FeedForward(recipe.embedding) if recipe.shortcuts else nn.Tanh()
        self.pointer = Pointer(features, context) if recipe.copying else None
        self.output = nn.Linear(recipe.embedding, vocabulary_size)
        self.conditioning: nn.Linear | None = None
        self.scale = 1.0
        if recipe.tied:
            self.scale = recipe.embedding**0.5 / 2
            nn.init.normal_(self.embedding.weight, std=recipe.embedding**-0.5)
            self.output.weight = self.embedding.weight

    def add_conditioning(self, size: int) -> None:
        """Let a vector of conditions shift every input of the decoder. At first it does nothing."""
        self.conditioning = nn.Linear(size, self.recipe.embedding, bias=False)
        nn.init.zeros_(self.conditioning.weight)

    def forward(self, source: Tensor, target: Tensor, conditions: Tensor | None = None) -> Tensor:
        """The summed negative log likelihood of the targets, given the kind that opens each."""
        latest, target = target[:, :-1], target[:, 1:]
        memory = self.encode(self.embed(source), source == PAD)
        states = self.embed(latest)
        if self.conditioning and conditions is not None:
            states = states + self.conditioning(self.drop(conditions[:, None]))
        for depth, layer in enumerate(self.decoder):
            states = self.stack(depth, states, layer(states, memory.state[depth, None])[0])
        features, _ = self.attend(states, memory.keys, memory.values, source == PAD)
        kept = _unpadded(target)
        states, wanted = self.predictor(features.flatten(0, 1)[kept]), target.flatten()[kept]
        scores: Tensor = TargetProbability.apply(states, *self.output.parameters(), wanted)
        if self.pointer:
            shares = self.pointer(features, memory.marks, source, latest)
            copied = (shares[..., :-1] * (source[:, None] == target[..., None])).sum(2)
            written = shares[..., -1].flatten()[kept] * scores.exp()
            scores = (written + copied.flatten()[kept] + 1e-30).log()
        return -(scores * (wanted != PAD)).sum()

    def embed(self, tokens: Tensor) -> Tensor:
        return self.drop(self.embedding(tokens) * self.scale)

    def drop(self, states: Tensor) -> Tensor:
        """Dropout with one mask for each sequence, since drawing one for each token is slow."""
        if not self.training:
            return states
        return states * nn.functional.dropout(torch.ones_like(states[:, :1]), self.recipe.dropout)

    def stack(self, depth: int, inputs: Tensor, outputs: Tensor) -> Tensor:
        """What a layer passes up to the next."""
        dropped = self.drop(outputs)
        return inputs + dropped if depth and self.recipe.shortcuts else dropped

    def encode(self, embedded: Tensor, padding: Tensor) -> Memory:
        last = (~padding).sum(1, keepdim=True) - 1
        places = torch.arange(padding.shape[1], device=padding.device)
        mirror = torch.where(places <= last, last - places, places)
        states, finals = embedded, []
        for depth, layer in enumerate(self.encoder):
            outputs, final = layer(states, mirror)
            states = self.stack(depth, states, outputs)
            finals.append(final)
        values = torch.cat([states, embedded], 2) if self.recipe.shortcuts else states
        keys = self.attention.keys(states)
        if self.recipe.shortcuts:  # Residual sums are large enough to saturate the softmax.
            keys = keys * self.recipe.hidden**-0.25
        marks = self.pointer.marks(values) if self.pointer else keys
        return Memory(keys, values, marks, torch.stack(finals))

    def attend(
        self, states: Tensor, keys: Tensor, values: Tensor, padding: Tensor | None = None
    ) -> tuple[Tensor, Tensor | None]:
        """What the next tokens are predicted from, and the attention weights."""
        weights = None
        if self.recipe.attention != "none":
            weights = self.attention(states, keys, padding)
            states = torch.cat([weights @ values, states], 2)  # (2)
        return states, weights

    def predictor(self, features: Tensor) -> Tensor:
        states: Tensor = self.activation(self.combine(features))  # (3)
        return states


def _pick(states: Tensor, places: Tensor) -> Tensor:
    return states.gather(1, places[:, :, None].expand(-1, -1, states.shape[2]))


def _unpadded(target: Tensor) -> Tensor | slice:
    """The places worth scoring. Each new shape costs oneDNN time and memory, so they round up."""
    if target.is_cuda:
        return slice(None)
    rows = -(-int((target != PAD).sum()) // 128) * 128
    return (target.flatten() == PAD).argsort(stable=True)[:rows]
