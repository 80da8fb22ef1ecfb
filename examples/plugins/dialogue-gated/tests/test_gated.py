import json
import subprocess
import sys

import onnx
import torch
from dialogue_gated.gate import Gate

CONFIG = """
languages = ["ja", "en"]
[plugins.japanese]
[plugins.english]
[plugins.gated]
[plugins.understander]
data = "rows.tsv"
sharing = "gated"
hidden = 16
epochs = 10
"""
PATTERNS = {
    "weather": ("what is the weather in {}", "will it rain in {}", "{}の天気は", "{}は雨ですか"),
    "train": ("book a train to {}", "buy a ticket for {}", "{}行きの電車", "{}までの切符を買う"),
}
CITIES = {"en": ("Kyoto", "Nara", "Kobe", "Sendai"), "ja": ("京都", "奈良", "神戸", "仙台")}


def test_the_gate_starts_as_a_sum_and_can_shut_either_side():
    gate, private, shared = Gate(4), torch.randn(2, 3, 4), torch.randn(2, 3, 4)
    torch.testing.assert_close(gate([private, shared]), private + shared)
    for bias, kept in ((-30, private), (30, shared)):
        torch.nn.init.constant_(gate.decide.bias, bias)
        torch.testing.assert_close(gate([private, shared]), 2 * kept)


def test_it_is_trained_and_then_served_without_torch_or_the_plugin(tmp_path):
    rows = ["text\tintent"] + [
        f"{pattern.format(city)}\t{intent}"
        for intent, patterns in PATTERNS.items()
        for pattern in patterns
        for city in CITIES["en" if pattern.isascii() else "ja"]
    ]
    (tmp_path / "rows.tsv").write_text("\n".join(rows), encoding="utf-8")
    (tmp_path / "bot.toml").write_text(CONFIG)

    def dialogue(*arguments, lines=""):
        command = [sys.executable, "-X", "importtime", "-m", "dialogue", *arguments]
        done = subprocess.run(
            command, cwd=tmp_path, input=lines, capture_output=True, encoding="utf-8"
        )
        assert done.returncode == 0, done.stderr[-2000:]
        return done

    dialogue("train", "bot.toml")
    graphs = [onnx.load(path).graph for path in tmp_path.glob("models/understander/*.onnx")]
    biases = [t for graph in graphs for t in graph.initializer if t.name.endswith("decide.bias")]
    assert len(biases) == 2  # A gate for each language, which has moved from its start at zero.
    assert all(onnx.numpy_helper.to_array(bias).any() for bias in biases)

    (tmp_path / "bot.toml").write_text(CONFIG.replace("[plugins.gated]", ""))
    served = dialogue("run", "bot.toml", "--json", lines="will it rain in Osaka\n大阪行きの電車\n")
    labels = [json.loads(line)["understanding"]["labels"] for line in served.stdout.splitlines()]
    assert [each["intent"]["name"] for each in labels] == ["weather", "train"]
    assert "torch" not in served.stderr.split()
