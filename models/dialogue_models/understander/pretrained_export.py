"""From a Hugging Face encoder to the files that `PretrainedView` serves."""

import torch
from torch import Tensor, nn

from dialogue_models.errors import ModelError
from dialogue_models.export import to_int8, to_onnx


class _States(nn.Module):
    def __init__(self, model: nn.Module) -> None:
        super().__init__()
        self.model = model

    def forward(self, pieces: Tensor) -> Tensor:
        # Given as scores to add, the mask skips library code that the exporter can't trace.
        mask = torch.zeros_like(pieces, dtype=torch.float32)[:, None, None]
        states: Tensor = self.model(input_ids=pieces, attention_mask=mask)[0]
        return states


def export_pretrained(name: str) -> dict[str, bytes]:
    from transformers import AutoModel, AutoTokenizer
    from transformers.utils import logging

    logging.disable_progress_bar()
    try:
        model = AutoModel.from_pretrained(
            name, use_safetensors=True, trust_remote_code=False, attn_implementation="eager"
        ).float()
        tokenizer = AutoTokenizer.from_pretrained(name, trust_remote_code=False)
    except (OSError, ValueError) as error:
        raise ModelError(f"Can't load the `pretrained` encoder {name!r}: {error}") from None
    example = (torch.ones((1, 5), dtype=torch.int64),)
    graph = to_onnx(_States(model), example, {"pieces": {1: "P"}}, {"states": {1: "P"}})
    return {
        "encoder.onnx": to_int8(graph, per_channel=True),
        "pieces.json": tokenizer.backend_tokenizer.to_str().encode(),
    }
