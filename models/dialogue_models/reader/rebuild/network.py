"""The reader's network. Shapes: B rows, P pieces, U units."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from dialogue_models.encoder.network import Transformer
from dialogue_models.encoder.vocabulary import SIZE
from dialogue_models.export import to_int8, to_onnx
from dialogue_models.reader import features, labels

_UNIT_SIZE = 192


class Network(nn.Module):
    def __init__(self, transformer: Transformer) -> None:
        super().__init__()
        self.transformer = transformer
        self.segments = nn.Embedding(3, SIZE)
        self.piece = nn.Linear(SIZE, _UNIT_SIZE)
        self.places = nn.Embedding(features.PLACES, _UNIT_SIZE)
        self.characters = nn.Embedding(features.CHARACTERS, _UNIT_SIZE)
        self.unit = nn.Linear(_UNIT_SIZE, labels.UNIT_SCORES)
        self.act = nn.Linear(SIZE, len(labels.ACTS))
        self.finished = nn.Linear(SIZE, 1)
        nn.init.zeros_(self.segments.weight)
        nn.init.normal_(self.places.weight, std=0.2)
        nn.init.normal_(self.characters.weight, std=0.2)
        with torch.no_grad():  # Most units are no value and open no request.
            self.unit.bias[labels.OUTSIDE] = 4
            self.unit.bias[labels.OPENS_SCORE] = -5

    def forward(
        self, embeddings: Tensor, segments: Tensor, units: Tensor, mask: Tensor | None = None
    ) -> tuple[Tensor, Tensor, Tensor]:
        """Units' scores (B, U, UNIT_SCORES), acts' log probabilities, and `finished` (B)."""
        states = self.transformer(embeddings + self.segments(segments), mask)  # (B, P, SIZE)
        pieces, places, characters = units.unbind(2)
        own = self.piece(states).gather(1, pieces[..., None].expand(-1, -1, _UNIT_SIZE))
        hidden = functional.gelu(own + self.places(places) + self.characters(characters))
        scores = self.unit(hidden).float()
        parts = [
            scores[..., labels.TAG_SCORES].log_softmax(-1),
            scores[..., labels.ROLE_SCORES].log_softmax(-1),
            scores[..., labels.ANSWERS_SCORE :],  # Logits.
        ]
        spoken = (segments != features.QUESTION)[..., None].float()  # Padding is QUESTION.
        last = (segments == features.LAST)[..., None].float()
        acts = self.act((states * spoken).sum(1) / spoken.sum(1)).float().log_softmax(-1)
        finished = self.finished((states * last).sum(1)).float().sigmoid()[:, 0]
        return torch.cat(parts, -1), acts, finished

    def export(self) -> bytes:
        example = (
            torch.zeros(1, 5, SIZE),
            torch.ones(1, 5, dtype=torch.int64),
            torch.zeros(1, 2, 3, dtype=torch.int64),
        )
        inputs = {"embeddings": {1: "P"}, "segments": {1: "P"}, "units": {1: "U"}}
        graph = to_onnx(self, example, inputs, {"scores": {1: "U"}, "acts": {}, "finished": {}})
        return to_int8(graph, per_channel=True, op_types_to_quantize=["MatMul"])
