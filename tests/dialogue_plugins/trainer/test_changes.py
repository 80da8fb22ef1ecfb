import json

from dialogue_plugins.understander import api
from tests.dialogue_plugins.review.conftest import cli as cli
from tests.dialogue_plugins.review.conftest import desk as desk
from tests.dialogue_plugins.understander.conftest import TINY, configure, write_rows


def row(text, intent):
    return {"text": text, "lang": "en", "labels": {"intent": intent}}


def test_training_lists_what_it_broke_and_undo_brings_the_old_network_back(tmp_path, cli):
    config, model = tmp_path / "bot.toml", tmp_path / "models/understander"
    rows = [row("hello", "greet"), row("play jazz", "music"), row("good evening", "greet")]
    write_rows(tmp_path / "data.jsonl", rows)
    configure(config, TINY + "test = 'data.jsonl'")
    assert "changes" not in json.loads(cli("train", config, "--json")[1])
    assert "no earlier model" in cli("train", config, "--undo")[1]
    old = {path.name: path.read_bytes() for path in model.iterdir()}
    write_rows(tmp_path / "corrections.jsonl", [row("good evening", "music")])
    changes = json.loads(cli("train", config, "--json")[1])["changes"]
    assert (changes["checked"], changes["fixed"]) == (4, 1)
    assert [list(one.values()) for one in changes["broken"]] == [
        ["good evening", "intent", "greet", "music", "data.jsonl:3"]
    ]
    assert cli("train", config) == (0, "understander: up to date\n")
    assert cli("train", config, "--undo")[0] == 0
    assert {path.name: path.read_bytes() for path in model.iterdir()} == old
    assert api.load(config).predict("good evening").labels["intent"].name == "greet"


def test_a_sheet_bot_is_compared_and_taken_back_though_it_has_already_reloaded(desk):
    (desk.folder / "tests").mkdir()
    (desk.folder / "tests/desk.toml").write_text(
        '[[turn]]\nuser = "When are you open?"\nintent = "hours"\n'
        '[[turn]]\nuser = "Can I bring my dog?"\ncontains = "Dogs"'
    )
    corrections, good = desk.folder / "corrections.jsonl", row("wheels", "parking")
    write_rows(corrections, [good])
    assert "1 fixed, 0 broken" in desk.run("train")[1]
    bad = [row("When are you open?", "pets"), row("Can I bring my dog?", "oos")]
    write_rows(corrections, [good, *bad])
    desk.bot.reload()
    broken, _, different = desk.run("train")[1].partition("Understood differently")
    assert "When are you open?" in broken and "tests/desk.toml, turn 1" in broken
    assert "Can I bring my dog?" in different and "--undo" in different
    assert desk.run("train", "--undo")[0] == 0
    assert desk.corrections() == [("wheels", "parking")]
    undone = (desk.folder / "corrections.undone.jsonl").read_text().splitlines()
    assert list(map(json.loads, undone)) == bad
    desk.bot.reload()
    assert desk.visit("When are you open?")[0].text == "From nine to six."
