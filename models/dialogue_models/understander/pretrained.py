"""A Hugging Face encoder as a W2H block that every language and task shares."""

import torch
from torch import Tensor, nn

from dialogue_models.errors import ModelError
from dialogue_models.export import to_int8, to_onnx
from dialogue_models.hardware import has_bfloat16
from dialogue_models.understander.pretrained_serving import Pieces


class Pretrained(nn.Module):
    def __init__(self, name: str) -> None:
        from transformers import AutoModel, AutoTokenizer
        from transformers.utils import logging

        super().__init__()
        logging.disable_progress_bar()
        try:
            self.model = AutoModel.from_pretrained(
                name, use_safetensors=True, trust_remote_code=False, attn_implementation="eager"
            ).float()
            tokenizer = AutoTokenizer.from_pretrained(name, trust_remote_code=False)
        except (OSError, ValueError) as error:
            raise ModelError(f"Can't load the `pretrained` encoder {name!r}: {error}") from None
        self.pieces = Pieces(tokenizer.backend_tokenizer.to_str())
        self.size: int = self.model.config.hidden_size
        # Most of the weights, and moving the few that the data touches would strand the rest.
        self.model.get_input_embeddings().requires_grad_(False)

    def forward(self, pieces: Tensor) -> Tensor:
        """From (B, P) ids, which are -1 past a row's end, to (B, P, size) states."""
        # Given as scores to add, the mask skips library code that the exporter can't trace.
        mask = (pieces < 0)[:, None, None] * -1e9
        padded = torch.where(pieces < 0, self.model.config.pad_token_id or 0, pieces)
        device = pieces.device.type
        with torch.autocast(device, torch.bfloat16, self.training and has_bfloat16(device)):
            states: Tensor = self.model(input_ids=padded, attention_mask=mask)[0]
        return states.float()

    def export(self) -> dict[str, bytes]:
        example = (torch.ones((1, 5), dtype=torch.int64),)
        graph = to_onnx(self, example, {"pieces": {1: "P"}}, {"states": {1: "P"}})
        return {
            "encoder.onnx": to_int8(graph, per_channel=True),
            "pieces.json": self.pieces.definition.encode(),
        }
