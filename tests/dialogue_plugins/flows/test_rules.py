import asyncio
import random

import pytest
import tomlkit

from dialogue import Label, UserError
from dialogue_plugins.flows.definition.schema import FlowFile, Form, FormField, Rule, SlotSpec
from tests.dialogue_plugins.flows.harness import Talk


def rules(*bodies):
    return "".join(f"[[rule]]\n{body.replace('; ', chr(10))}\n" for body in bodies)


async def test_variants_are_taken_in_turn_in_the_turns_language(tmp_path):
    talk = Talk(tmp_path, rules("intent = 'greet'; say = { en = ['Hi', 'Hey'], ja = 'やあ' }"))
    said = [await talk.say(text, "greet") for text in ("hello", "hello", "こんにちは")]
    assert said == ["Hi", "Hey", "やあ"]
    assert await talk.say("hello", "chat") is None
    assert await talk.say("hello") is None


async def test_conditions_pick_the_first_rule_that_holds_and_the_wildcard_goes_last(tmp_path):
    flows = rules(
        "intent = '*'; say = 'That is {{ label }}'",
        "intent = 'weather'; slots = ['city']; say = 'Sun in {{ city }}'; set.last = 'city'",
        "intent = 'weather'; when = 'state.last'; say = 'Sun in {{ state.last }} again'",
        "intent = 'weather'; lang = 'ja'; say.ja = '晴れ'",
        "intent = 'add'; when = 'confidences.add + confidences.book < 0.6'; say = 'Perhaps'",
        "labels.act = 'question'; say = 'Good question'",
    )
    talk = Talk(tmp_path, flows)
    assert await talk.say("weather", "weather") == "That is weather"
    assert await talk.say("天気", "weather") == "晴れ"
    assert [await talk.say("add", "add", sure) for sure in (0.5, 0.9)] == ["Perhaps", "That is add"]
    assert await talk.say("why", "chat", act="question") == "Good question"
    assert await talk.say("in [Oslo](city)", "weather") == "Sun in Oslo"
    assert await talk.say("and now", "weather") == "Sun in Oslo again"


async def test_after_holds_only_for_the_very_next_turn(tmp_path):
    flows = rules(
        "intent = 'greet'; say = 'Tea?'", "intent = 'affirm'; after = 'greet'; say = 'Here'"
    )
    talk = Talk(tmp_path, flows)
    await talk.say("hello", "greet")
    assert [await talk.say("yes", "affirm") for _ in range(2)] == ["Here", None]
    await talk.say("hello", "greet")
    await talk.say("small talk")
    assert await talk.say("yes", "affirm") is None


async def test_users_text_and_literal_replies_are_never_evaluated(tmp_path):
    flows = rules(
        "intent = 'add'; say = '{{ item }}|{{ text }}'",
        "intent = 'faq/営業'; literal = true; say = '{{ 7 * 7 }} {% raw'",
        "intent = 'chat'; say = '{{ text.__class__.__mro__ }}'",
    )
    talk = Talk(tmp_path, flows)
    assert await talk.say("[{{ 7*7 }}](item)", "add") == "{{ 7*7 }}|{{ 7*7 }}"
    assert await talk.say("hours", "faq/営業") == "{{ 7 * 7 }} {% raw"
    assert await talk.say("hello", "chat") == "Sorry, something went wrong."
    assert "SecurityError" in talk.response.errors[0]


async def test_unset_state_is_none_and_empty_even_under_the_name_of_a_dict_method(tmp_path):
    say = "{{ state.items is none }} {{ state.items | length }} "
    say += "[{{ state.keys }}{{ city }}{{ form }}]"
    say += "{% for task, name in labels.items() %} {{ task }}={{ name }}{% endfor %}"
    talk = Talk(tmp_path, rules(f"intent = 'add'; when = 'not state.items'; say = '{say}'"))
    assert await talk.say("add", "add") == "True 0 [] intent=add"


async def test_an_event_speaks_first_with_speech_data_and_the_bots_time(tmp_path):
    flows = rules(
        "event = 'visitor'; say = '{{ name }} {{ event.door }} {{ now | date }} {{ now | time }}'; "
        "speech.en = 'Welcome'; data.gesture = 'bow'"
    )
    talk = Talk(tmp_path, flows, timezone="America/New_York")
    assert await talk.event("visitor", name="Ann", door=2) == "Ann 2 Sunday, January 3 7:00 PM"
    assert (talk.response.speech, talk.response.data) == ("Welcome", {"gesture": "bow"})
    assert await talk.event("other") is None


CLOSE = rules(
    "intent = 'weather'; title = { en = 'the weather', ja = '天気' }; say = 'Sun in {{ city }}'",
    "intent = 'book'; title = { en = 'book a table', ja = '予約' }; say = 'Table in {{ city }}'",
    "intent = 'greet'; say = 'Hello'",
)


@pytest.mark.parametrize(
    ("answer", "intent", "reply"),
    [
        ("the first one", None, "Sun in Oslo"),
        ("後者です", None, "Table in Oslo"),
        ("2", None, "Table in Oslo"),
        ("a table, please", "greet", "Table in Oslo"),
        ("the weather", None, "Sun in Oslo"),
        ("天気のほうです", None, "Sun in Oslo"),
        ("a reservation", "book", "Table in Oslo"),
        ("neither", None, "Sorry about that. Could you put it another way?"),
        ("hello there", "greet", "Hello"),
    ],
)
async def test_close_intents_are_asked_about_and_the_first_utterance_is_kept(
    tmp_path, answer, intent, reply
):
    talk = Talk(tmp_path, CLOSE)
    question = await talk.say("[Oslo](city)", "weather", 0.5, runner_up="book")
    assert question == "Do you mean “the weather” or “book a table”?"
    assert await talk.say(answer, intent) == reply
    assert await talk.say("the first one") is None


async def test_nothing_is_asked_when_one_intent_leads_or_has_no_title(tmp_path):
    talk = Talk(tmp_path, CLOSE)
    assert await talk.say("[Oslo](city)", "weather", 0.7, runner_up="book") == "Sun in Oslo"
    assert await talk.say("[Oslo](city)", "weather", 0.5, runner_up="greet") == "Sun in Oslo"


ACTIONS = """
import asyncio, datetime, sys, threading

def add(call):
    call.state.setdefault("basket", []).extend(call.slots["item"])
    call.set_timer(60, "ring")
    return len(call.state["basket"])

async def forget(call):
    del call.state["basket"]
    call.cancel_timer(call.turn.timers[0].name)
    return f"Gone at {call.now:%H:%M}"

def spoil(call):
    call.state["basket"].append("poison")
    call.set_timer(1, "ring")

def raises(call):
    spoil(call)
    raise KeyError(call.turn.text)

def exits(call):
    sys.exit(1)

async def hangs(call):
    spoil(call)
    await asyncio.Event().wait()

def keeps_a_date(call):
    call.state["day"] = datetime.date.today()

together = threading.Barrier(2)

def meets(call):
    return together.wait(5)
"""
ADD = "slots.item.many = true\n" + rules(
    "intent = 'add'; action = 'actions.py:add'; say = '{{ item | listed }}: {{ result }}'"
)


async def test_actions_change_state_and_timers_and_give_a_result(tmp_path):
    talk = Talk(tmp_path, ADD + rules("intent = 'cancel'; action = 'actions.py:forget'"), ACTIONS)
    assert await talk.say("[eggs](item) and [milk](item)", "add") == "eggs and milk: 2"
    assert await talk.say("[お茶](item)", "add") == "お茶: 3"
    assert talk.state["basket"] == ["eggs", "milk", "お茶"]
    assert await talk.say("forget it", "cancel") == "Gone at 09:00"
    assert "basket" not in talk.state
    assert [timer.name for timer in talk.timers] == ["ring-2"]


@pytest.mark.parametrize("name", ["raises", "exits", "hangs", "keeps_a_date"])
async def test_a_failing_action_apologises_and_changes_nothing(tmp_path, name):
    flows = ADD + rules(f"intent = 'chat'; action = 'actions.py:{name}'; say = 'Done'")
    talk = Talk(tmp_path, flows, ACTIONS, action_timeout=0.05 if name == "hangs" else 8)
    talk.state = {"basket": ["tea"]}
    apology = "確認できません" if name == "hangs" else "うまく処理できませんでした"
    assert apology in await talk.say("秘密", "chat")
    assert (talk.state, talk.timers) == ({"basket": ["tea"]}, [])
    [error] = talk.response.errors
    assert f"actions.py:{name}" in error
    assert "秘密" not in error


async def test_blocking_actions_run_at_the_same_time(tmp_path):
    flows = rules("intent = 'chat'; action = 'actions.py:meets'; say = '{{ result }}'")
    talk = Talk(tmp_path, flows, ACTIONS)
    assert sorted(await asyncio.gather(talk.say("a", "chat"), talk.say("b", "chat"))) == ["0", "1"]


async def test_an_action_may_come_from_an_installed_package(tmp_path):
    talk = Talk(tmp_path, rules("intent = 'chat'; action = 'copy:copy'; say = '{{ result.lang }}'"))
    assert await talk.say("どうも", "chat") == "ja"


async def test_timers_are_listed_replaced_by_name_and_cancelled_by_event(tmp_path):
    flows = "slots.length.type = 'duration'\n" + rules(
        "intent = 'timer'; timer = { after = 'length', event = 'ring', name = 'egg' }; "
        'say = \'{{ timers | map(attribute="remaining") | map("duration") | listed }}\'',
        "intent = 'cancel'; cancel_timers = 'ring'; say = '{{ timers | length }} left'",
        "event = 'ring'; say = 'Ring'",
    )
    talk = Talk(tmp_path, flows)
    await talk.say("5分", "timer")
    assert await talk.say("1時間半", "timer") == "1時間30分"
    assert [timer.event.data for timer in talk.timers] == [{"length": 5400}]
    assert await talk.say("stop", "cancel") == "0 left"
    assert talk.timers == []


LOOKUPS = """
slots.city = { values = { "New York" = ["NYC", "ニューヨーク"], "京都" = [] } }
slots.name = { type = "choice", table = "staff.csv" }
slots.code = { type = "choice", pattern = ['\\d{3}-\\d{4}', '[A-Z]{2}\\d+'] }
""" + rules("intent = 'chat'; say = '{{ city }}|{{ name }}|{{ code }}'")


@pytest.mark.parametrize(
    ("text", "reply"),
    [
        ("fly to ｎｙｃ today", "New York||"),
        ("ﾆｭｰﾖｰｸへ", "New York||"),
        ("to [Oslo](city)", "Oslo||"),
        ("東京都へ", "||"),
        ("[斉藤](name)さんはいますか", "|齋藤|"),
        ("[さいとう](name)さん", "|齋藤|"),
        ("[たかなし](name)さん", "|小鳥遊|"),
        ("[山田](name)さん", "||"),
        ("郵便番号は１００ー０００１です", "||100-0001"),
        ("order AB12, please", "||AB12"),
        ("call 090-1234-5678", "||"),
    ],
)
async def test_synonyms_lookups_and_patterns_give_the_listed_value(tmp_path, text, reply):
    (tmp_path / "staff.csv").write_text("齋藤\n\n小鳥遊,タカナシ\n", encoding="utf-8-sig")
    assert await Talk(tmp_path, LOOKUPS).say(text, "chat") == reply


@pytest.mark.parametrize("top", ["", "Name,Reading\n", "Our staff\n\n氏名,よみ\n"])
async def test_a_lookups_header_and_title_are_no_values(tmp_path, top):
    (tmp_path / "staff.csv").write_text(top + "Smith\n", encoding="utf-8")
    talk = Talk(tmp_path, LOOKUPS)
    assert await talk.say("Smith", "chat") == "|Smith|"
    assert await talk.say("our staff name 氏名", "chat") == "||"


async def test_a_form_asks_between_two_listed_names_that_sound_alike(tmp_path):
    flows = "slots.name = { type = 'choice', values = ['齋藤', '西藤'] }\n"
    flows += "forms.visit = { fields.name.ask = 'Who?', say = '{{ name }}' }\n"
    talk = Talk(tmp_path, flows + rules("intent = 'chat'; form = 'visit'"))
    await talk.say("visit", "chat")
    assert await talk.say("斉藤さんです") == "「西藤」と「齋藤」のどちらでしょうか？"
    assert await talk.say("2番目") == "齋藤"


async def test_a_tables_responses_answer_their_labels_as_plain_text(tmp_path):
    table = "text,intent,response\nHours?,faq/営業,{{ 9 }} to 5\nHi,greet,Hello\nYo,greet,\n"
    (tmp_path / "faq.csv").write_text(table, encoding="utf-8")
    flows = rules("intent = '*'; say = 'Other'", "intent = 'greet'; say = 'Mine'")
    talk = Talk(tmp_path, flows, answers={"data": ["faq.csv"]})
    said = [await talk.say("何時まで", intent) for intent in ("faq/営業", "greet", "chat")]
    assert said == ["{{ 9 }} to 5", "Mine", "Other"]


@pytest.mark.parametrize(
    ("flows", "message"),
    [
        (
            rules("intent = 'gret'; say = 'a'"),
            "rule 1 (gret): intent: unknown intent `gret` (did you",
        ),
        (rules("labels.topic = 'a'; say = 'a'"), "no understander labels the task `topic`"),
        (rules("slots = ['cty']; say = 'a'"), "unknown slot `cty`"),
        (
            rules("event = 'e'; say = '{{ citi }}'"),
            "unknown variable `citi` (did you mean `city`?)",
        ),
        (rules("event = 'e'; say = '{{ city | shout }}'"), "unknown filter `shout`"),
        (rules("event = 'e'; say = '{{ city'"), "say: unexpected end of template"),
        (rules("event = 'e'; say.en = 'a'"), "say: no translation for the language `ja`"),
        (rules("event = 'e'; sayy = 'a'"), "sayy: unknown key (did you mean `say`?)"),
        (rules("event = 'e'; form = 'nope'"), "unknown form `nope`"),
        (rules("event = 'e'; after = 'nope'; say = 'a'"), "unknown rule or form `nope`"),
        (rules("event = 'e'; set.mood = 'happy'"), "a fixed text needs its own quotes"),
        (rules("event = 'e'; set.flows = 1"), "`flows` is the plugin's own"),
        (rules("event = 'e'; timer = { after = 5, event = 'rng' }"), "unknown event `rng`"),
        (rules("event = 'e'; action = 'actions.py:ad'"), "no action `ad` (did you mean `add`?)"),
        (rules("event = 'e'; action = 'missing.py:add'"), "Can't read"),
        (rules("event = 'e'; action = 'add'"), '"actions.py:add"'),
        (rules("pattern = '('; say = 'a'"), "`(` is not a valid regular expression"),
        (rules("say = 'a'"), "it needs an `intent`"),
        (rules("event = 'e'"), "it needs a `say`"),
        ("forms.f = { fields.who.ask = 'a', say = 'a' }", "forms.f: fields: unknown slot `who`"),
        ("forms.f = { form = 'f' }", "forms.f: form: it leads back to itself"),
        ("words.yes = '(?i)oui'", "words.yes: global flags"),
        ("slots.a = { table = 'missing.csv' }", "missing.csv"),
        ("slots.a = { table = 'empty.csv' }", "has no rows"),
        ("slots.a = { entity = 'cty' }", "`cty` (did you mean `city`?)"),
    ],
)
def test_a_mistake_is_named_at_start_up(tmp_path, flows, message):
    (tmp_path / "empty.csv").touch()
    with pytest.raises(UserError) as refusal:
        Talk(tmp_path, flows, ACTIONS)
    assert message in str(refusal.value)
    assert str(tmp_path) in str(refusal.value)


SUSPECTED = """
slots.count.type = "integer"
rule = [
  { when = "confidences.danger > 0.25", urgent = true, say = "Are you all right?" },
  { intent = "add", when = "not state.closed", set.count = "count", say = "Added." },
]"""


async def test_a_condition_is_evaluated_once_in_a_turn(tmp_path, monkeypatch):
    talk, evaluated = Talk(tmp_path, SUSPECTED), []
    templates = talk.plugin._flows.templates
    evaluate = templates.evaluate

    def counted(source, variables):
        evaluated.append(source)
        return evaluate(source, variables)

    monkeypatch.setattr(templates, "evaluate", counted)
    assert await talk.say("add 3", "add") == "Added."
    assert evaluated == ["confidences.danger > 0.25", "not state.closed", "count"]


async def test_a_condition_sees_what_a_later_refiner_changed(tmp_path):
    talk = Talk(tmp_path, SUSPECTED)
    await talk.say("add 3", "add")
    talk.turn.understanding.ranking["intent"].append(Label(name="danger", confidence=0.4))
    assert (await talk.plugin.respond(talk.turn)).text == "Are you all right?"


async def test_a_template_may_rebind_a_slots_name(tmp_path):
    flows = """
        slots.count.type = "integer"
        [[rule]]
        intent = "add"
        say = "{% set count = count or 1 %}{{ count }}"
        data.twice = "{{- [count, count] -}}"
        """
    talk = Talk(tmp_path, flows)
    assert await talk.say("add 3", "add") == "3"
    assert talk.response.data == {"twice": [3, 3]}


async def test_a_pattern_matches_however_its_letters_were_typed(tmp_path):
    talk = Talk(tmp_path, rules("pattern = ['ＡＴＭ', 'こ\u3099み']; say = 'a'"))
    assert [await talk.say(text) for text in ("ATMはどこ", "ごみの日")] == ["a", "a"]


async def test_one_file_needs_no_list(tmp_path):
    talk = Talk(tmp_path, rules("event = 'e'; say = 'a'"), files="flows.toml")
    assert await talk.event("e") == "a"


ODD_VALUES = ["", "*", "x", "{{", "(", "a:b", "day", "timer", -1, 0.5, True, [], [""], [1, 2], {}]
ODD_VALUES += [{"en": []}, {"": ""}, {"x": {"y": 1}}, [{"a": "/{"}]]


def test_a_file_with_any_one_odd_value_loads_or_is_refused_clearly(tmp_path):
    chance = random.Random(0)
    for _ in range(150):
        rule = {"intent": "timer", "form": "timer"}
        field, slot = {"ask": "Day?"}, {"type": "date"}
        form = {"fields": {"day": field}, "say": "Set."}
        file = {"slots": {"day": slot}, "rule": [rule], "forms": {"timer": form}}
        tables = [
            (rule, Rule),
            (field, FormField),
            (slot, SlotSpec),
            (form, Form),
            (file, FlowFile),
        ]
        table, model = chance.choice(tables)
        key, declared = chance.choice(list(model.model_fields.items()))
        table[declared.alias or key] = chance.choice(ODD_VALUES)
        try:
            Talk(tmp_path, tomlkit.dumps(file))
        except UserError as refusal:
            assert str(tmp_path) in str(refusal), file
