import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from dialogue import UserError
from dialogue_models.encoder.model import Encoder
from dialogue_plugins.understander import api

from .conftest import write_rows

SHEET = {
    "How do I reset my password?": "Choose Forgot password on the sign-in page.",
    "How do I get a parking permit?": "Register your car with the Transport Office.",
    "How much is a parking permit?": "A permit is $180 a term.",
    "How do I order a transcript?": "Order transcripts from the Registrar.",
    "How much is a transcript?": "A transcript is $10.",
    "When is the library open?": "From 8 am until midnight.",
    "How do I connect to the Wi-Fi?": "Join the network called eduroam.",
    "粗大ごみの出し方を教えてください。": "家具や布団は受付センターに申し込んでください。",
    "粗大ごみの料金はいくらですか。": "一点につき300円です。",
    "住民票の取り方を教えてください。": "市民課の窓口で申請してください。",
    "住民票の手数料はいくらですか。": "一通200円です。",
}
PASSWORD, PERMIT, PERMIT_PRICE, _, TRANSCRIPT_PRICE, LIBRARY, WIFI, *_ = SHEET.values()
CONFIG = """
languages = ["ja", "en"]
[plugins.japanese]
[plugins.english]
[plugins.understander]
data = "faq.tsv"
[plugins.flows]
files = []
answers.data = "faq.tsv"
"""
OLD_BUNDLE = Path(__file__).with_name("format1")


def table(rows):
    return "".join(f"{one}\t{other}\n" for one, other in [("question", "answer"), *rows.items()])


def correct(folder, text, label):
    write_rows(folder / "corrections.jsonl", [{"text": text, "labels": {"intent": label}}])


@pytest.fixture
def bot(start_bot):
    return start_bot(CONFIG, {"faq.tsv": table(SHEET)})


@pytest.fixture
def encoded(monkeypatch):
    """The length of each batch of texts that the encoder is given to index."""
    counts, original = [], Encoder.map_states

    def counting(self, use, rows, *more):
        counts.append(len(rows))
        return original(self, use, rows, *more)

    monkeypatch.setattr(Encoder, "map_states", counting)
    return counts


def test_a_sheet_answers_in_other_words_and_languages_with_no_training(bot):
    for number, (text, answer) in enumerate(
        {
            **SHEET,
            "I forgot my password and can't sign in": PASSWORD,
            "what are the library's hours": LIBRARY,
            "join the eduroam network": WIFI,
            "図書館は何時から開いていますか": LIBRARY,
            "古い布団を捨てたいのですが": SHEET["粗大ごみの出し方を教えてください。"],
        }.items()
    ):
        assert bot.say(text, session=str(number)).text == answer, text


def test_doubt_gives_candidates_and_other_subjects_are_declined_but_labelled(bot):
    unsure = bot.parse("eduroam").understanding
    assert not unsure.in_scope
    assert unsure.candidates[0] == WIFI
    for text in "who won the football last night", "qwrtp zxcvb", "今日はいい天気ですね":
        outside = bot.parse(text).understanding
        assert (outside.in_scope, outside.candidates) == (False, [])
        assert outside.labels["intent"].confidence < 0.2


def test_one_question_with_two_answers_offers_both(start_bot):
    bot = start_bot(CONFIG, {"faq.tsv": table(SHEET) + "When is the library open?\tNever.\n"})
    assert set(bot.parse("When is the library open?").understanding.candidates) == {
        LIBRARY,
        "Never.",
    }


def test_a_follow_up_leans_on_the_last_topic_for_a_while(bot):
    for topic, follow_up, answer in [
        ("How do I get a parking permit?", "how much is it?", PERMIT_PRICE),
        ("How do I order a transcript?", "how much is it?", TRANSCRIPT_PRICE),
        ("住民票の取り方を教えてください。", "いくらですか", "一通200円です。"),
        ("粗大ごみの出し方を教えてください。", "いくらですか", "一点につき300円です。"),
        ("How do I get a parking permit?", "what does a transcript cost", TRANSCRIPT_PRICE),
    ]:
        bot.say(topic)
        assert bot.say(follow_up).text == answer
    bot.say("How do I get a parking permit?")
    assert not bot.parse("thanks").understanding.in_scope
    bot.advance(3600)
    late, fresh = bot.say("how much is it?"), bot.say("how much is it?", session="new")
    assert late.understanding.labels == fresh.understanding.labels


def test_a_question_that_names_no_subject_is_answered_with_no_topic(start_bot):
    bot = start_bot(CONFIG, {"faq.tsv": table({"What are your opening hours?": "9 to 5."})})
    assert bot.say("when are you open").text == "9 to 5."


def test_a_payload_reaches_its_entry(bot):
    reply = bot.say(f"/{WIFI}")
    assert (reply.text, reply.understanding.labels["intent"].confidence) == (WIFI, 1)


def test_an_edited_and_reordered_sheet_is_live_and_only_its_changes_are_encoded(
    encoded, bot, tmp_path
):
    swapped = {"How much is a parking permit?": TRANSCRIPT_PRICE}
    swapped["How much is a transcript?"] = PERMIT_PRICE
    edited = dict(reversed((SHEET | swapped | {"When is the library open?": "Always."}).items()))
    (tmp_path / "faq.tsv").write_text(table(edited), "utf-8")
    bot.reload()
    assert encoded == [2 * len(SHEET), 1]
    assert {question: bot.say(question).text for question in edited} == edited


def test_a_broken_sheet_leaves_the_old_one_answering(bot, tmp_path):
    (tmp_path / "faq.tsv").write_text("nothing\nuseful\n")
    with pytest.raises(UserError, match=r"faq\.tsv"):
        bot.reload()
    assert bot.say("I forgot my password").text == PASSWORD


def test_a_correction_is_a_phrasing_and_follows_its_entry_through_edits(bot, tmp_path):
    correct(tmp_path, "where do the bookworms go at night", LIBRARY)
    for answer in LIBRARY, "Always.", "At noon.":
        (tmp_path / "faq.tsv").write_text(
            table(SHEET | {"When is the library open?": answer}), "utf-8"
        )
        bot.reload()
        assert bot.say("so where do bookworms go at night?").text == answer
    assert (tmp_path / "models/understander/search.npz").stat().st_mode & 0o077 == 0


def test_a_correction_for_a_forgotten_entry_is_named_and_takes_no_question_away(tmp_path, cli):
    (tmp_path / "faq.tsv").write_text(table(SHEET), "utf-8")
    (tmp_path / "bot.toml").write_text(CONFIG)
    correct(tmp_path, "I forgot my password", "Choose Forgot password on the ol…0a1b2c3")
    assert "corrections.jsonl:1: left out" in cli("train", tmp_path / "bot.toml")[1]
    found = api.load(tmp_path / "bot.toml").predict("I forgot my password")
    assert found.labels["intent"].name.startswith("Choose Forgot password on the si")


def test_a_label_that_corrections_started_becomes_the_entry_that_gets_its_question(bot, tmp_path):
    correct(tmp_path, "can I bring my dog", "pets")
    (tmp_path / "faq.tsv").write_text(table(SHEET | {"Can I bring my dog?": "Yes."}), "utf-8")
    bot.reload()
    assert bot.say("can I bring my dog").text == "Yes."


def test_a_sentence_marked_oos_and_its_like_are_turned_away(bot, tmp_path):
    marked, like = (
        "how do I reset my bank card password",
        "how can I reset the password of my bank card",
    )
    assert bot.parse(like).understanding.in_scope
    correct(tmp_path, marked, "oos")
    bot.reload()
    for text in marked, like:
        result = bot.parse(text).understanding
        assert (result.in_scope, result.candidates) == (False, [])
        assert result.labels["intent"].name.startswith("Choose Forgot")
    assert bot.say("I forgot my password").text == PASSWORD


def test_the_index_goes_to_the_state_folder_if_the_models_cant_be_written(
    encoded, start_bot, tmp_path
):
    bot = start_bot(CONFIG, {"faq.tsv": table(SHEET), "models": "a file in the folder's way"})
    bot.reload()
    assert encoded == [2 * len(SHEET), 0]
    assert bot.say("I forgot my password").text == PASSWORD


def test_a_bundle_from_before_the_search_gives_way_to_the_sheet(start_bot, tmp_path):
    shutil.copytree(OLD_BUNDLE, tmp_path / "models/understander")
    bot = start_bot(CONFIG, {"faq.tsv": table(SHEET)})
    assert bot.say("I forgot my password").text == PASSWORD


def test_entries_join_a_trained_bots_intents_with_no_more_training(config, cli):
    (config.parent / "faq.tsv").write_text(table(SHEET), "utf-8")
    config.write_text(config.read_text().replace('"data.jsonl"', '["data.jsonl", "faq.tsv"]'))
    status, out = cli("train", config)
    assert (status, "indexed 11 entries" in out, "trained on" in out) == (0, True, False)
    model = api.load(config)
    weather = model.predict("what's the weather in Madrid")
    assert (weather.in_scope, weather.labels["intent"].name) == (True, "weather")
    assert [slot.text for slot in weather.slots] == ["Madrid"]
    for text, label in {"what are the library's hours": LIBRARY, "こんにちは": "greet"}.items():
        result = model.predict(text)
        assert (result.in_scope, result.labels["intent"].name) == (True, label)


def test_a_language_that_the_encoder_lacks_is_searched_by_its_words(tmp_path):
    rows = {"Как сменить пароль": "В настройках.", "Где находится библиотека": "На втором этаже."}
    (tmp_path / "faq.tsv").write_text(table(rows), "utf-8")
    model = api.train(tmp_path / "faq.tsv", tmp_path / "model", ["ru"], lang="ru")
    found = model.predict("где библиотека")
    assert (found.in_scope, found.labels["intent"].name) == (True, "На втором этаже.")
    assert not model.predict("завтра будет дождь").in_scope


def test_the_python_api_builds_and_loads_a_sheet_with_no_training_library(tmp_path):
    (tmp_path / "faq.tsv").write_text(table(SHEET), "utf-8")
    script = f"""
import os, sys
sys.modules.update(dict.fromkeys(["torch", "scipy", "sklearn", "onnx"]))
from dialogue_plugins.understander.api import load, train
train("faq.tsv", "model")
os.remove("faq.tsv")
assert load("model").predict("what are the library's hours").labels["intent"].name == {LIBRARY!r}
"""
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)


def test_evaluate_uses_answers_then_spare_phrasings_then_test_files(tmp_path, cli):
    def evaluate(sheet, config=CONFIG):
        (tmp_path / "faq.tsv").write_text(sheet, "utf-8")
        (tmp_path / "bot.toml").write_text(config)
        metrics = json.loads(cli("evaluate", tmp_path / "bot.toml", "--json")[1])["understander"]
        scores = metrics["languages"]["en"]["tasks"]["intent"]
        return metrics["method"], scores["rows"], scores["accuracy"] > 0.6

    alone = "searching the answers alone for each question"
    assert evaluate(table(SHEET)) == (alone, 7, True)
    more = f"{table(SHEET)}I forgot my password\t{PASSWORD}\n"
    assert evaluate(more) == (f"5-fold cross-validation and by {alone}", 8, True)
    (tmp_path / "test.tsv").write_text(table({"library hours": LIBRARY}))
    tested = CONFIG.replace("[plugins.flows]", 'test = "test.tsv"\n[plugins.flows]')
    assert evaluate(more, tested) == ("test files", 1, True)
