"""MiniLM's layers in torch, over the package's frozen embeddings. Shapes: B rows, P pieces."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from dialogue_models.encoder.model import DEPTHS
from dialogue_models.encoder.vocabulary import SIZE, load_vocabulary
from dialogue_models.export import to_int8, to_onnx

SOURCE = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
REVISION = "e8f8c211226b894fcb81acc59f3b34ba3efd5f42"
_HEADS = 12
_EPSILON = 1e-12
_SOURCE_NAMES = {
    "merge": "attention.output.dense",
    "attention_norm": "attention.output.LayerNorm",
    "widen": "intermediate.dense",
    "narrow": "output.dense",
    "output_norm": "output.LayerNorm",
}


class Layer(nn.Module):
    def __init__(self, dropout: float) -> None:
        super().__init__()
        self.project = nn.Linear(SIZE, 3 * SIZE)  # Queries, keys and values in one product.
        self.merge = nn.Linear(SIZE, SIZE)
        self.attention_norm = nn.LayerNorm(SIZE, _EPSILON)
        self.widen = nn.Linear(SIZE, 4 * SIZE)
        self.narrow = nn.Linear(4 * SIZE, SIZE)
        self.output_norm = nn.LayerNorm(SIZE, _EPSILON)
        self.dropout = nn.Dropout(dropout)

    def forward(self, states: Tensor, mask: Tensor | None) -> Tensor:
        rows = states.shape[0]
        heads = self.project(states).reshape(rows, -1, 3 * _HEADS, SIZE // _HEADS).transpose(1, 2)
        queries, keys, values = heads.split(_HEADS, 1)  # Each (B, heads, P, 32).
        scores = queries @ keys.transpose(2, 3) * (SIZE // _HEADS) ** -0.5
        if mask is not None:
            scores = scores.masked_fill(~mask[:, None, None], -1e4)
        attended = (scores.softmax(-1) @ values).transpose(1, 2).reshape(rows, -1, SIZE)
        states = self.attention_norm(states + self.dropout(self.merge(attended)))
        change = self.narrow(functional.gelu(self.widen(states)))
        result: Tensor = self.output_norm(states + self.dropout(change))
        return result


class Transformer(nn.Module):
    def __init__(self, layers: int, positions: int = 128, dropout: float = 0.0) -> None:
        super().__init__()
        self.positions = nn.Parameter(torch.zeros(positions, SIZE))
        self.norm = nn.LayerNorm(SIZE, _EPSILON)
        self.layers = nn.ModuleList(Layer(dropout) for _ in range(layers))

    def forward(self, embeddings: Tensor, mask: Tensor | None = None) -> Tensor:
        """From (B, P, SIZE) to the same. `mask` is (B, P), and false past a row's end."""
        return self.every_layer(embeddings, mask)[-1]

    def every_layer(self, embeddings: Tensor, mask: Tensor | None = None) -> list[Tensor]:
        """The states after 0, 1, 2, ... layers."""
        states = [self.norm(embeddings + self.positions[: embeddings.shape[1]])]
        for layer in self.layers:
            states.append(layer(states[-1], mask))
        return states


class _Served(nn.Module):
    def __init__(self, network: Transformer) -> None:
        super().__init__()
        self.network = network

    def forward(self, embeddings: Tensor) -> tuple[Tensor, ...]:
        states = self.network.every_layer(embeddings)
        return tuple(states[depth] for depth in DEPTHS)


def export(network: Transformer) -> bytes:
    """The graph that `Encoder` serves. Its rows are of one length, so it needs no mask."""
    axes = {0: "B", 1: "P"}
    outputs = {f"layer{depth}": axes for depth in DEPTHS}
    graph = to_onnx(_Served(network), (torch.zeros(1, 5, SIZE),), {"embeddings": axes}, outputs)
    return to_int8(graph, per_channel=True, op_types_to_quantize=["MatMul"])


def source_weights() -> dict[str, Tensor]:
    """Downloads 450 MB the first time."""
    from huggingface_hub import hf_hub_download
    from safetensors.torch import load_file

    return load_file(hf_hub_download(SOURCE, "model.safetensors", revision=REVISION))


def pretrained_layers(layers: int, positions: int = 128, dropout: float = 0.0) -> Transformer:
    """The source model's first layers, as its authors published them."""
    source = source_weights()
    weights = {
        "positions": source["embeddings.position_embeddings.weight"][:positions]
        + source["embeddings.token_type_embeddings.weight"][0]
    }
    for part in ("weight", "bias"):
        weights[f"norm.{part}"] = source[f"embeddings.LayerNorm.{part}"]
        for n in range(layers):
            ours, theirs = f"layers.{n}", f"encoder.layer.{n}"
            weights[f"{ours}.project.{part}"] = torch.cat(
                [source[f"{theirs}.attention.self.{x}.{part}"] for x in ("query", "key", "value")]
            )
            for our_name, their_name in _SOURCE_NAMES.items():
                weights[f"{ours}.{our_name}.{part}"] = source[f"{theirs}.{their_name}.{part}"]
    network = Transformer(layers, positions, dropout)
    network.load_state_dict(weights)
    return network


def embed_batch(rows: Sequence[Sequence[int]]) -> tuple[Tensor, Tensor]:
    """A Transformer's two inputs, from ids that already have their START and END."""
    lengths = np.array([len(row) for row in rows])
    mask = np.arange(lengths.max()) < lengths[:, None]
    ids = np.zeros(mask.shape, np.int64)
    ids[mask] = np.concatenate(rows)
    return torch.from_numpy(load_vocabulary().embed(ids)), torch.from_numpy(mask)
