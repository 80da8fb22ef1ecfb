import json

import pytest

from dialogue import UserError
from dialogue_plugins.understander import api
from tests.dialogue_plugins.understander.conftest import TINY, configure, labelled_rows, write_rows

GATE = """
import torch
from dialogue import hook
from dialogue_models.understander.sharing import STRATEGIES, Route, Strategy

class Gate(torch.nn.Module):
    def __init__(self, blocks, width):
        super().__init__()
        self.gate = torch.nn.Linear(blocks * width, width)

    def forward(self, states):
        share = self.gate(torch.cat(states, -1)).sigmoid()
        return share * states[0] + (1 - share) * states[1]

class Difference(torch.nn.Module):
    def __init__(self, routes, width):
        super().__init__()
        self.weight = torch.nn.Parameter(torch.ones(()))

    def forward(self, lang, task, states, mask):
        print("penalty moved" if self.weight < 0.99 else "")
        return self.weight * (1 + (states[0] * states[1])[mask].square().mean())

@hook
def sharing_strategies():
    return {
        "gated": Strategy(STRATEGIES["g"].route, Gate, Difference),
        "one": lambda lang, task: Route(["all"], ["all"]),
    }
"""


def row(text, intent, lang="en"):
    return {"text": text, "lang": lang, "labels": {"intent": intent}}


def test_a_copy_is_up_to_date_until_a_file_is_damaged(config, cli):
    assert cli("train", config) == (0, "understander: up to date\n")
    next(config.parent.glob("models/*/*.onnx")).write_bytes(b"")
    with pytest.raises(UserError, match="damaged"):
        api.load(config)
    assert "trained on 35 rows" in cli("train", config)[1]


def test_the_latest_correction_wins_over_the_data(config, cli):
    fixes = [row("Good evening!", "music"), row("good evening", "thanks"), row("zorp", "music")]
    write_rows(config.parent / "corrections.jsonl", fixes)
    assert "warning" not in cli("train", config)[1]
    model = api.load(config)
    for text, intent in ("good evening", "thanks"), ("zorp", "music"):
        said = model.predict(text, "en")
        assert (said.labels["intent"].name, said.in_scope) == (intent, True)


def test_a_single_label_still_tells_what_is_in_scope(tmp_path):
    texts = ["when do you open", "what are your opening hours", "when do you close"]
    write_rows(tmp_path / "faq.jsonl", [row(text, "faq/hours") for text in texts])
    model = api.train(tmp_path / "faq.jsonl", tmp_path / "model", hidden=8, epochs=1)
    assert model.predict("what time do you open").in_scope
    assert not model.predict("I lost my umbrella").in_scope
    assert model.predict("いつ開きますか").labels == {}


def test_doubtful_rows_are_warned_of(config, cli):
    rows = [row("hi", "a"), row("hi", "b"), row("?!", "a"), row("bonjour", "a", "fr")]
    write_rows(config.parent / "data.jsonl", rows)
    configure(config, TINY)
    status, output = cli("train", config)
    assert status == 0
    assert all(f"data.jsonl:{line}: " in output for line in (2, 3, 4))


@pytest.mark.parametrize(
    ("setting", "rows", "message"),
    [
        ("sharing = 'z'", [row("hi", "a")], "No sharing strategy is called 'z'. Try a, b"),
        ("epocs = 3", [row("hi", "a")], "did you mean `epochs`"),
        ("dev = 'nowhere.csv'", [row("hi", "a")], "nowhere.csv"),
        ("", [row("hi", "oos")], "no row with both words and a label"),
        ("", [row("salut", "a", "fr")], "no train row is in ja or en or es"),
        ("", [row("a " * 2000, "a")], "data.jsonl:1"),
    ],
)
def test_a_mistake_is_named_and_leaves_the_old_model(config, cli, setting, rows, message):
    write_rows(config.parent / "data.jsonl", rows)
    configure(config, setting)
    status, output = cli("train", config)
    assert status == 2
    assert message in output
    assert api.load(config.parent / "models/understander").predict("hello").in_scope


def test_evaluate_scores_the_test_file_and_shows_users_text_as_text(config, cli):
    odd = "hello <script>[red]\x1b[2J"
    rows = [row("hello", "greet"), row(odd, "music"), row("my invoice is wrong", "oos")]
    write_rows(config.parent / "test.jsonl", rows)
    configure(config, "test = 'test.jsonl'")
    metrics = json.loads(cli("evaluate", config, "--json")[1])["understander"]
    assert metrics["languages"]["en"]["tasks"]["intent"]["accuracy"] == 0.5
    assert metrics["languages"]["en"]["rejection"]["out_of_scope_rejected"] == 1
    assert metrics["confusions"][0]["examples"] == [odd]
    output = cli("evaluate", config, "--html", config.parent / "report.html")[1]
    page = (config.parent / "report.html").read_text()
    assert r"hello <script>[red]\x1b[2J" in output
    assert "&lt;script&gt;" in page
    assert page.count("<img") == page.count('src="data:') == 2


def test_without_a_test_file_every_row_is_scored_once_by_cross_validation(config, cli):
    write_rows(config.parent / "data.jsonl", [r for r in labelled_rows() if r["lang"] == "en"])
    configure(config, TINY + "folds = 2")
    metrics = json.loads(cli("evaluate", config, "--json")[1])["understander"]
    assert metrics["method"] == "2-fold cross-validation"
    assert metrics["languages"]["en"]["tasks"]["intent"]["rows"] == 17
    assert metrics["languages"]["en"]["tasks"]["intent"]["accuracy"] > 0.6


def test_cross_validation_holds_out_every_spelling_of_an_only_text_together(config, cli):
    rows = [row("hello", "greet"), row("good day", "greet"), row("Jazz!", "music")]
    write_rows(config.parent / "data.jsonl", [*rows, row("jazz", "music")])
    configure(config, TINY + "folds = 2")
    labels = json.loads(cli("evaluate", config, "--json")[1])["understander"]["labels"]
    assert [one["recall"] for one in labels if one["label"] == "music"] == [0]


def test_a_plugins_gate_and_penalty_train_and_then_serve_without_it(config, cli, capsys):
    (config.parent / "gate.py").write_text(GATE)
    write_rows(config.parent / "data.jsonl", [row("hello", "greet"), row("play jazz", "music")])
    configure(config, TINY + "sharing = 'gated'\n[plugins.gate]\nfile = 'gate.py'")
    with api.training_setup(api.load_config(config)) as (plugins, bench):
        plugins[2].call_now("train", bench=bench)
    assert "penalty moved" in capsys.readouterr().out
    assert b"Sigmoid" in next(config.parent.glob("models/*/*.onnx")).read_bytes()
    model = api.load(config.parent / "models/understander")
    assert model.predict("play jazz").labels["intent"].name == "music"


def test_compare_takes_any_strategy_and_keeps_finished_runs(config, cli):
    (config.parent / "gate.py").write_text(GATE)
    write_rows(config.parent / "data.jsonl", [row("hello", "greet"), row("play jazz", "music")])
    configure(
        config, TINY + "test = 'data.jsonl'\ndev = 'dev.jsonl'\n[plugins.gate]\nfile = 'gate.py'"
    )
    write_rows(config.parent / "dev.jsonl", [row("hello", "greet"), row("play jazz", "greet")])
    assert "100.0 ± 0.0" in cli("compare", config, "--sharing", "one", "--seeds", 2)[1]
    finished = {path: path.stat().st_mtime_ns for path in config.parent.glob("runs/*/*")}
    table = json.loads(cli("compare", config, "--sharing", "one,a", "--seeds", 1, "--json")[1])
    assert list(table) == ["one", "a"]
    assert table["a"]["en intent"] == {"mean": 100, "spread": 0, "scores": [100]}
    assert (table["a"]["mean"]["mean"], table["a"]["dev mean"]["mean"]) == (100, 50)
    assert len(finished) == 2
    assert all(path.stat().st_mtime_ns == time for path, time in finished.items())
