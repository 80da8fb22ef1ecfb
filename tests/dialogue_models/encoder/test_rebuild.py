import pytest
import torch

from dialogue_models.checkpoints import Checkpoint
from dialogue_models.encoder import network
from dialogue_models.encoder.rebuild import tuning
from dialogue_models.encoder.rebuild.corpora import Source

GROUPS = [["cat", "電車"], ["river", "先生"], ["money", "天気"], ["chair", "音楽"]]


def one_layer(_=None):
    torch.manual_seed(0)
    return network.Transformer(1)


def test_padding_changes_nothing():
    layers = one_layer()
    together = layers(*network.embed_batch([[1, 50, 2], [1, 60, 61, 62, 2]]))
    alone = layers(network.embed_batch([[1, 50, 2]])[0])
    torch.testing.assert_close(together[:1, :3], alone)


def test_tuning_brings_a_group_together_and_resumes_to_the_same_weights(tmp_path, monkeypatch):
    for name, value in ("STEPS", 12), ("_SAVE_EVERY", 8), ("_LEARNING_RATE", 1e-3):
        monkeypatch.setattr(tuning, name, value)
    monkeypatch.setattr(tuning, "pretrained_layers", one_layer)
    arguments = {"pairs": Source(GROUPS, 1)}, Checkpoint(tmp_path / "checkpoint.pt", "run")
    whole, resumed = tuning.tune(*arguments), tuning.tune(*arguments)
    torch.testing.assert_close(whole.state_dict(), resumed.state_dict(), rtol=0, atol=0)
    english, japanese = (tuning.vectors(whole, texts) for texts in zip(*GROUPS, strict=True))
    assert (english @ japanese.T).argmax(1).tolist() == [0, 1, 2, 3]


@pytest.mark.external
def test_the_layers_are_the_sources():
    from transformers import AutoModel

    embeddings, _ = network.embed_batch([[1, 50, 600, 7000, 2]])
    source = AutoModel.from_pretrained(network.SOURCE, revision=network.REVISION)
    expected = source(inputs_embeds=embeddings)[0]
    found = network.pretrained_layers(12)(embeddings)
    torch.testing.assert_close(found, expected, atol=1e-4, rtol=0)
