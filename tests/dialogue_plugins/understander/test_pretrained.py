import shutil

import pytest

from dialogue_plugins.understander import api
from tests.dialogue_plugins.understander.conftest import configure, labelled_rows, write_rows


def save_tiny_encoder(folder, texts):
    from tokenizers import Tokenizer, models, pre_tokenizers
    from transformers import BertConfig, BertModel, PreTrainedTokenizerFast

    words = dict.fromkeys(["[UNK]", *" ".join(texts).lower().split()])
    tokenizer = Tokenizer(models.WordLevel({word: n for n, word in enumerate(words)}, "[UNK]"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    PreTrainedTokenizerFast(tokenizer_object=tokenizer).save_pretrained(folder)
    sizes = {"hidden_size": 16, "intermediate_size": 16, "num_attention_heads": 2}
    shape = BertConfig(vocab_size=len(words), num_hidden_layers=1, **sizes)
    BertModel(shape).save_pretrained(folder)


def test_an_encoder_in_a_folder_is_trained_and_served_from_the_bundle_alone(config, cli):
    rows = [row for row in labelled_rows() if row["lang"] == "en"]
    write_rows(config.parent / "data.jsonl", rows)
    save_tiny_encoder(config.parent / "encoder", [row["text"] for row in rows])
    configure(config, "pretrained = 'encoder'\nhidden = 16\nepochs = 2")
    assert cli("train", config)[0] == 0
    shutil.rmtree(config.parent / "encoder")
    model = api.load(config)
    assert model.predict("play some jazz").labels["intent"].name == "music"
    assert model.predict("play " * 400).labels


def test_a_folder_without_an_encoder_is_named(config, cli):
    configure(config, "pretrained = 'models'")
    status, output = cli("train", config)
    assert status == 2
    assert "Can't load the `pretrained` encoder" in output


@pytest.mark.external
def test_the_multilingual_encoder_loads_by_name(config):
    name = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
    model = api.train(config.parent / "data.jsonl", config.parent / "m", pretrained=name, epochs=2)
    assert model.predict("傘は要るかな、雨になりそう").labels["intent"].name == "weather"
    assert not model.predict("my invoice has the wrong address").in_scope
