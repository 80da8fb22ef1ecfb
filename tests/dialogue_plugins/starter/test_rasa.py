import random
import tomllib
from contextlib import suppress
from pathlib import Path

import pytest
import yaml

from dialogue import Catalog, UserError
from dialogue.config import load_config, read_toml, validated
from dialogue_models.data.examples import read_examples
from dialogue_plugins.flows.definition.flow_set import FlowSet
from dialogue_plugins.flows.settings import FlowsSettings
from dialogue_plugins.starter.building import draft_bot
from dialogue_plugins.starter.command import init
from dialogue_plugins.trainer.commands import train

HERE = Path(__file__).parent
NLU = "nlu:\n" + "".join(f"- intent: {name}\n  examples: |\n    - say {name}\n" for name in "abc")
REPLIES = "responses:\n" + "".join(f"  utter_{name}: [{{text: {name}}}]\n" for name in "xyz")


@pytest.fixture
def imported(tmp_path):
    """Imports a project or YAML text, and gives its flows once they pass the start-up checks."""

    def imported(source):
        if isinstance(source, str):
            (tmp_path / "bot.yml").write_text(source, "utf-8")
            source = tmp_path / "bot.yml"
        init(tmp_path / "bot", [source])
        rows = read_examples([tmp_path / "bot/data"])
        catalog = Catalog(
            tokenizer_plugins=["japanese"],
            labels={"intent": [row.labels["intent"] for row in rows]},
            slots=[span.name for row in rows for span in row.slots or ()],
        )
        path = tmp_path / "bot/chat.toml"
        settings = validated(FlowsSettings, read_toml(path)["plugins"]["flows"], path)
        FlowSet(settings, load_config(path).context("flows"), catalog)
        return read_toml(tmp_path / "bot/flows.toml")

    return imported


def stories(*steps):
    return "stories:\n" + "".join(f"- steps: [{each}]\n" for each in steps)


def test_an_imported_project_trains_and_answers(tmp_path, start_bot):
    init(tmp_path / "bot", [HERE / "rasa3"])
    train(tmp_path / "bot/chat.toml")
    bot = start_bot(tmp_path / "bot/chat.toml")
    assert bot.say("hello").text == "Welcome {{ 7*7 }} {% x %}"
    assert bot.say("opening hours").text == "From nine."
    assert bot.say("yes").text == "Pardon?"
    complaint = bot.say("the train was late")
    assert complaint.text == "Sorry about that.\nWould you like a refund?"
    assert complaint.data == {
        "image": "sorry.png",
        "buttons": [{"title": "Yes", "payload": "/yes"}],
    }
    assert bot.say("no").text == "As you wish."
    for _ in range(2):
        assert bot.say("a ticket please").text == "Where to?"
        assert bot.say("the Big Apple").text == "How many seats?"
        assert bot.say("two").text == "2 to New York.\n(action_pay is not ported yet.)"


VARIANTS = """
slots: {plan: {type: text, initial_value: GOLD}}
responses:
  utter_a:
  - text: one
    buttons: [{title: "Keep {plan}", payload: '/keep{{"plan": "{plan}"}}'}]
  - text: two
    image: "{plan}.png"
    custom: {card: {name: "{plan}", size: 2}}
  utter_b:
  - {text: gold, condition: [{type: slot, name: plan, value: Gold}], image: "{plan}.png"}
  - {text: golden, condition: [{type: slot, name: plan, value: gold}]}
  - {text: free, condition: [{type: slot, name: plan, value: free}], buttons: [title: Upgrade]}
  - text: other
  utter_keep: [text: Kept.]
"""


def test_each_variant_is_said_with_its_own_data_and_slots(imported, tmp_path, start_bot):
    imported(NLU + VARIANTS)
    config = tmp_path / "bot/chat.toml"
    config.write_text('languages = ["en"]\n[plugins.english]\n[plugins.flows]\n')
    bot = start_bot(config)
    assert {reply.text: reply.data for reply in map(bot.say, ["/a"] * 2)} == {
        "one": {"buttons": [{"title": "Keep GOLD", "payload": '/keep{"plan": "GOLD"}'}]},
        "two": {"image": "GOLD.png", "custom": {"card": {"name": "GOLD", "size": 2}}},
    }
    assert {reply.text: reply.data or None for reply in map(bot.say, ["/b"] * 3)} == {
        "gold": {"image": "GOLD.png"},
        "golden": None,
    }
    assert bot.say('/keep{"plan": "GOLD"}').text == "Kept."


def test_every_entity_notation_becomes_a_slot(imported, tmp_path):
    slots = imported(HERE / "rasa3")["slots"]
    rows = read_examples([tmp_path / "bot/data"])
    marked = [(name, row.text[start:end]) for row in rows for name, start, end in row.slots]
    assert marked == [
        ("city", "NYC"),
        ("city_to", "Kobe"),
        ("city_from", "Nara"),
        ("city_to", "Kyoto"),
        ("city", "東京"),
        ("name", "Ken"),
    ]
    assert slots["city"]["values"] == {"New York": ["NYC", "the Big Apple"]}
    assert slots["postcode"] == {"pattern": [r"\d{3}-\d{4}"]}
    assert "Washington, D.C." in (tmp_path / "bot" / slots["city"]["table"]).read_text("utf-8")


def test_the_import_ends_with_everything_it_left_behind(imported, capsys):
    imported(HERE / "rasa3")
    left = capsys.readouterr().out.partition("Not carried over:")[2]
    names = "action_pay validate_trip utter_spare orphan (unclosed member arrived city_from_1"
    places = "nlu.yml:8 nlu.yml:22 domain.yml:26 `metadata` `conversation_start` `policies`"
    assert [each for each in f"{names} {places}".split() if each not in left] == []
    assert "utter_booked" not in left


def test_rasa_2_forms_and_triggers_are_read(imported, tmp_path):
    flows = imported(HERE / "rasa2")
    assert flows["rule"] == [
        {"intent": "挨拶", "say": ["いらっしゃいませ", "こんにちは"]},
        {"intent": "注文", "form": "order"},
    ]
    assert list(flows["forms"]["order"]["fields"]) == ["size", "note"]
    assert read_toml(tmp_path / "bot/chat.toml")["languages"] == ["ja"]


def test_nlu_data_alone_gives_a_bot_that_names_the_intent(imported):
    assert imported(NLU) == {"rule": [{"intent": "*", "say": "{{ label }}"}]}


def test_stories_that_differ_are_told_apart_by_the_reply_before(imported):
    told = stories(
        "intent: a, action: utter_x, intent: b, action: utter_y",
        "intent: b, action: utter_z",
    )
    assert imported(NLU + REPLIES + told)["rule"] == [
        {"intent": "a", "say": "x", "name": "utter_x"},
        {"intent": "b", "after": ["utter_x"], "say": "y"},
        {"intent": "b", "say": "z"},
    ]


def test_stories_that_contradict_each_other_are_reported_and_not_guessed(imported, capsys):
    told = stories(
        "intent: a, action: utter_x, action: utter_y",
        "intent: a, action: utter_x, action: utter_z",
        "intent: b, action: utter_y",
        "intent: b, action: utter_z",
    )
    assert imported(NLU + REPLIES + told)["rule"] == [{"intent": "a", "say": "x"}]
    assert "stories disagree" in capsys.readouterr().out


def test_a_form_ends_as_its_slots_say(imported):
    domain = "slots: {sure: {type: bool}}\nforms: {f: {required_slots: [sure]}}\n"
    told = stories(
        "intent: a, action: f, slot_was_set: [sure: true], action: utter_x",
        "intent: a, action: f, slot_was_set: [sure: false], action: utter_y",
    )
    assert imported(NLU + REPLIES + domain + told)["forms"]["f"]["say"] == (
        "{% if slots['sure'] == True %}x{% elif slots['sure'] == False %}y{% else %}OK.{% endif %}"
    )


def test_a_form_that_follows_itself_does_not_stop_the_bot_starting(imported):
    domain = "forms: {f: {required_slots: [name]}}\n"
    assert (
        "form"
        not in imported(NLU + domain + stories("intent: a, action: f, action: f"))["forms"]["f"]
    )


def test_a_form_may_share_its_name_with_its_intent(imported):
    domain = "forms: {a: {required_slots: [name]}}\n"
    flows = imported(NLU + REPLIES + domain + stories("intent: a, action: a, action: utter_x"))
    assert (flows["rule"], flows["forms"]["a"]["say"]) == ([{"intent": "a", "form": "a"}], "x")


def test_an_intent_that_the_understander_turns_away_gets_the_fallback(imported, tmp_path):
    nlu = NLU.replace("intent: c", "intent: oos")
    flows = imported(nlu + REPLIES + stories("intent: oos, action: utter_x"))
    assert "oos" not in [rule["intent"] for rule in flows["rule"]]
    assert read_toml(tmp_path / "bot/chat.toml")["fallback"]["unclear"] == {"en": "x"}


def test_brackets_that_are_not_entities_survive(imported, tmp_path):
    imported(NLU + "    - what is a](b in [Python](language)\n")
    row = read_examples([tmp_path / "bot/data"])[-1]
    assert (row.text, row.slots) == ("what is a](b in Python", (("language", 16, 22),))


def test_a_linked_folder_is_read_once_and_an_escaped_emoji_is_whole(imported, tmp_path):
    (shared := tmp_path / "shared").mkdir()
    (shared / "nlu.yml").write_text(NLU)
    (project := tmp_path / "project").mkdir()
    (project / "domain.yml").write_text('responses: {utter_a: [text: "Hi \\uD83D\\uDE00"]}')
    (project / "data").symlink_to(shared)
    (shared / "back").symlink_to(project)
    assert imported(project)["rule"] == [{"intent": "a", "say": "Hi 😀"}]
    assert len(read_examples([tmp_path / "bot/data"])) == 3


CHAIN = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}]\n" for n in range(2000))
LAUGHS = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("nlu:\n- intent: a\n\texamples: x", r"bot\.yml:3: not valid YAML"),
        (NLU + '    - [a]{"entity": city}', r"bot\.yml:11: can't read the entity"),
        (NLU + "responses:\n  utter_a:\n  - text: {name}", r"bot\.yml:13: expected text"),
        (NLU + NLU, r"bot\.yml:11: `nlu` is given twice"),
        ("nlu: " + "[" * 100_000, r"bot\.yml:1: .*nest"),
        (NLU + "forms:\n  '': {required_slots: [a]}", r"bot\.yml:12: .*no name"),
        (LAUGHS, "nested or repeated"),
        (CHAIN + NLU + "#" * 300_000, r"bot\.yml:40: .*nested"),
        ('nlu: "\\uD83D"', r"bot\.yml:1: .*half of a surrogate pair"),
        (REPLIES, "no examples"),
    ],
    ids=lambda value: value[:20],
)
def test_a_broken_file_is_named_and_nothing_is_written(imported, tmp_path, text, message):
    with pytest.raises(UserError, match=message):
        imported(text)
    assert not (tmp_path / "bot").exists()


def places(value):
    """Each list or mapping in the value, with each of its keys."""
    keys = value if isinstance(value, dict) else range(len(value)) if type(value) is list else ()
    for key in keys:
        yield value, key
        yield from places(value[key])


def import_with_values_swapped(seed, folder):
    chance = random.Random(seed)
    project = yaml.load("\n".join(map(Path.read_text, PROJECT)), yaml.CSafeLoader)
    found = list(places(project))
    scalars = [each[key] for each, key in found if not isinstance(each[key], dict | list)]
    for each, key in chance.sample(found, 2):
        word = chance.choice(scalars)
        each[key] = chance.choice([None, "", True, 7, [], {}, word, [word], {word: word}])
    (folder / "any.yml").write_text(yaml.dump(project, Dumper=yaml.CSafeDumper))
    with suppress(UserError):
        files = draft_bot(folder / "bot", [folder / "any.yml"], None, None, {}).all_files()
        return [tomllib.loads(files[name].decode()) for name in ("chat.toml", "flows.toml")]


PROJECT = [HERE / "rasa3" / name for name in ("domain.yml", "data/nlu.yml", "data/stories.yml")]


def test_values_of_any_shape_give_a_bot_or_a_message(tmp_path):
    bots = [import_with_values_swapped(seed, tmp_path) for seed in range(40)]
    assert None in bots and all(bot[0]["languages"] for bot in bots if bot) and any(bots)
