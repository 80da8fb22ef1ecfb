"""A trained network as int8 files: the embeddings, an encoder graph and a one-step decoder."""

import io
from typing import Any

import numpy as np
import onnx
import torch
from torch import Tensor, nn

from dialogue_models.export import quantise, to_int8, to_onnx
from dialogue_models.generator.network import Memory, Seq2Seq


class Encoder(nn.Module):
    def __init__(self, network: Seq2Seq) -> None:
        super().__init__()
        self.network = network

    def forward(self, embedded: Tensor) -> Memory:
        return self.network.encode(embedded, torch.zeros_like(embedded[:, :, 0], dtype=torch.bool))


class DecoderStep(nn.Module):
    """One token for each hypothesis. It uses cells, since ONNX Runtime can't quantise a GRU."""

    def __init__(self, network: Seq2Seq) -> None:
        super().__init__()
        self.network = network

    def forward(
        self, latest: Tensor, embedded: Tensor, state: Tensor, source: Tensor, *memory: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        network, (keys, values, marks) = self.network, memory
        states, passed = [], embedded
        for depth, layer in enumerate(network.decoder):
            states.append(torch.gru_cell(passed, state[depth], *layer.parameters()))
            passed = network.stack(depth, passed, states[-1])
        # The hypotheses share one source, so they take the place of the target's time axis.
        features, weights = network.attend(passed[None], keys, values)
        scores = network.output(network.predictor(features[0])).log_softmax(1)
        if network.pointer:
            shares = network.pointer(features, marks, source, latest[None])[0]
            scores, places = scores + shares[:, -1:].log(), source.expand(latest.shape[0], -1)
            copied = shares[:, :-1] @ (source == source.T).float()  # A token may occur twice.
            scores = scores.scatter(1, places, (scores.gather(1, places).exp() + copied).log())
        return scores, torch.stack(states), passed[:, :0] if weights is None else weights[0]


@torch.no_grad()
def export_network(network: Seq2Seq) -> dict[str, bytes]:
    # Both graphs take embedded tokens, so that neither holds a copy of the table.
    table = network.eval().embed(torch.arange(network.embedding.num_embeddings))
    embeddings = io.BytesIO()
    rows, scales = quantise(table.numpy(), -1)
    arrays: dict[str, Any] = {"rows": rows, "scales": scales}
    if network.conditioning:
        arrays["shifts"], arrays["shift_scales"] = quantise(
            network.conditioning.weight.T.numpy(), 1
        )
    np.savez(embeddings, **arrays)
    source, beams, tokens = {1: "source"}, {0: "beams"}, torch.arange(1, 6)
    memory = {"keys": source, "values": source, "marks": source}
    *remembered, state = Encoder(network)(table[None, tokens])
    encoder = to_onnx(
        Encoder(network), (table[None, tokens],), {"embedded": source}, memory | {"state": {}}
    )
    decoder = to_onnx(
        DecoderStep(network),
        (tokens[:3], table[:3], state.repeat(1, 3, 1), tokens[None], *remembered),
        {"latest": beams, "embedded": beams, "state": {1: "beams"}, "source": source} | memory,
        {"scores": beams, "next_state": {1: "beams"}, "weights": beams | source},
    )
    return {
        "embeddings.npz": embeddings.getvalue(),
        "encoder.onnx": _store_grus_in_int8(to_int8(encoder, per_channel=True)),
        "decoder.onnx": to_int8(decoder, per_channel=True),
    }


def _store_grus_in_int8(data: bytes) -> bytes:
    """Shrink the file. ONNX Runtime turns these weights back into floats once, as it loads."""
    model = onnx.load_from_string(data)
    graph, make = model.graph, onnx.helper.make_node
    names = {name for node in graph.node if node.op_type == "GRU" for name in node.input[1:3]}
    for tensor in [tensor for tensor in graph.initializer if tensor.name in names]:
        name = tensor.name
        rows, scales = quantise(onnx.numpy_helper.to_array(tensor), -1)
        tensor.CopyFrom(onnx.numpy_helper.from_array(rows, f"{name}.int8"))
        graph.initializer.append(onnx.numpy_helper.from_array(scales, f"{name}.scales"))
        graph.node.insert(0, make("Mul", [f"{name}.float", f"{name}.scales"], [name]))
        graph.node.insert(0, make("Cast", [tensor.name], [f"{name}.float"], to=tensor.FLOAT))
    return bytes(model.SerializeToString())
