"""Whisper's published weights in CTranslate2's int8 format: `python -m ... SOURCE TARGET`.

CTranslate2's own converter needs torch and transformers. This runs in a process of its own, since
its `specs` import torch wherever that is installed.
"""

import json
import sys
from pathlib import Path
from typing import Any

import ml_dtypes  # noqa: F401  It teaches numpy bfloat16.
import numpy as np
from ctranslate2.specs import WhisperSpec
from safetensors.numpy import load_file
from tokenizers import Tokenizer


def convert(source: Path, target: Path) -> None:
    config, generation = (
        json.loads((source / f"{name}.json").read_bytes())
        for name in ("config", "generation_config")
    )
    if config.get("model_type") != "whisper":
        sys.exit("it is another kind of model")
    weights = {
        name.removeprefix("model."): weight.astype(np.float32)
        for file in source.glob("model*.safetensors")
        for name, weight in load_file(file).items()
    }

    def fill(layer: Any, *names: str) -> None:
        """Several names are fused into one layer. Attention's keys have no bias."""
        parts = [weights[f"{name}.weight"] for name in names]
        layer.weight = np.concatenate(parts)
        zeros = np.zeros(len(parts[0]), np.float32)
        layer.bias = np.concatenate([weights.get(f"{name}.bias", zeros) for name in names])

    def fill_norm(norm: Any, name: str) -> None:
        norm.gamma, norm.beta = weights[f"{name}.weight"], weights[f"{name}.bias"]

    def fill_attention(attention: Any, name: str, *fused: str) -> None:
        fill_norm(attention.layer_norm, f"{name}_layer_norm")
        for linear, parts in zip(attention.linear, (*fused, "out"), strict=True):
            fill(linear, *(f"{name}.{part}_proj" for part in parts.split()))

    sizes = ("layers", "attention_heads")
    spec = WhisperSpec(*(config[f"{side}_{n}"] for side in ("encoder", "decoder") for n in sizes))
    for side, stack in (("encoder", spec.encoder), ("decoder", spec.decoder)):
        stack.position_encodings.encodings = weights[f"{side}.embed_positions.weight"]
        fill_norm(stack.layer_norm, f"{side}.layer_norm")
        for number, layer in enumerate(stack.layer):
            name = f"{side}.layers.{number}"
            fill_attention(layer.self_attention, f"{name}.self_attn", "q k v")
            if side == "decoder":
                fill_attention(layer.attention, f"{name}.encoder_attn", "q", "k v")
            fill_norm(layer.ffn.layer_norm, f"{name}.final_layer_norm")
            fill(layer.ffn.linear_0, f"{name}.fc1")
            fill(layer.ffn.linear_1, f"{name}.fc2")
    fill(spec.encoder.conv1, "encoder.conv1")
    fill(spec.encoder.conv2, "encoder.conv2")
    spec.decoder.embeddings.weight = weights["decoder.embed_tokens.weight"]
    spec.decoder.projection.weight = weights["decoder.embed_tokens.weight"].copy()

    tokenizer = Tokenizer.from_file(str(source / "tokenizer.json"))
    tokens = [tokenizer.id_to_token(number) for number in range(config["vocab_size"])]
    # Older tokenizers have no timestamps. The empty token stays: it marks a multilingual model.
    spec.register_vocabulary([f"<|{n}|>" if t is None else t for n, t in enumerate(tokens)])
    spec.config.suppress_ids = generation.get("suppress_tokens") or []
    spec.config.suppress_ids_begin = generation.get("begin_suppress_tokens") or []
    spec.config.lang_ids = sorted(generation.get("lang_to_id", {}).values())
    spec.validate()
    spec.optimize("int8")
    spec.save(str(target))
    tokenizer.save(str(target / "tokenizer.json"))


if __name__ == "__main__":
    convert(*map(Path, sys.argv[1:]))
