from dataclasses import replace
from itertools import cycle

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dialogue_models.generator import evaluation
from dialogue_models.generator.replies import Choice
from dialogue_models.generator.search import Search
from dialogue_models.generator.vocabulary import asks, sentences
from dialogue_models.generator.voice import bot_exchanges
from tests.dialogue_models.generator.toys import CHAT, THINGS, TINY, cut, trained

BOASTS = [[prompt, "I like my boats."] for prompt, _ in CHAT]
GOOD, BAD = {"mood=good": 1.0}, {"mood=bad": 1.0}
NEWS = {f"I won my {thing}": GOOD for thing in THINGS}
NEWS |= {f"I lost my {thing}": BAD for thing in THINGS}
# The words of these two are the same to the network and to the encoder. Only the mood differs.
NEWS |= {"It is over": GOOD, "It is over ": BAD}
VOICE = [[text, "Great!" if mood is GOOD else "Sorry. How sad."] for text, mood in NEWS.items()] * 2
VOICE += VOICE[-2:] * 8
VOICE += [[f"I like {thing}", f"Nice. Why {thing}?"] for thing in THINGS] * 3
VOICE += [before + one for before, one in zip(cycle(VOICE[::7]), VOICE[-24:])]
VOICE += [[*one[:3], "Nice. Enjoy it."] for one in VOICE[-8:]]
VOICE += [[f"I like {t}", f"Nice. Why {t}?", "Just because", f"Enjoy the {t}."] for t in THINGS] * 2


@pytest.fixture(scope="module")
def voiced(tmp_path_factory):
    corpus = BOASTS * 8 + [["Hm", one[-1]] for one in VOICE] + [[one[-2], "Hm"] for one in VOICE]
    shape = {"tokens": "subword", "vocabulary": 400, "context": 2, "learning_rate": 0.02}
    folder, passes = tmp_path_factory.mktemp("voice"), {"min_steps": 60, "voice_epochs": 20}
    replier = trained(folder, corpus, VOICE * 2, NEWS, judged=True, **shape, **passes)
    return replace(replier, settings=Search(), max_surprise=99)


@given(st.lists(st.text("ab あ。！？.!?」\n")).map("".join))
def test_sentences_lose_nothing_but_spaces(text):
    assert "".join("".join(sentences(text)).split()) == "".join(text.split())
    assert all(sentence.strip() for sentence in sentences(text))


def test_only_the_bots_turns_are_learnt_and_it_speaks_last():
    dialogues = [["u1", "b1", "u2", "b2", "u3", "b3"], ["b0", "u4", "b4"], ["<A>", "b5"]]
    exchanges = bot_exchanges(dialogues, replace(TINY, tokens="subword", context=2))
    assert sorted(one[-1] for one in exchanges) == ["b1", "b2", "b3", "b4"]
    assert ["u2", "b2", "u3", "b3"] in exchanges


def test_it_speaks_in_its_voice_but_scores_anyones_replies(voiced):
    assert voiced.reply(["I like tea"], cut).text == "Nice. Why tea?"
    assert evaluation.likelihoods(voiced.model, BOASTS, cut)["perplexity"] < 1.3


def test_a_short_answer_is_read_with_the_turns_before_it(voiced):
    for thing in "jazz", "maps":
        turns = [f"I like {thing}", f"Nice. Why {thing}?", "Just because"]
        assert voiced.reply(turns, cut).text == f"Enjoy the {thing}."


def test_the_mood_changes_the_reply_to_the_same_words(voiced):
    assert voiced.reply(["It is over"], cut, labels=GOOD).text == "Great!"
    assert voiced.reply(["It is over"], cut, labels=BAD).text == "Sorry. How sad."


def test_it_asks_no_third_question_running_nor_one_that_it_has_asked(voiced):
    twice = ["I like maps", "Nice. Why maps?", "I like jazz", "Nice. Why jazz?", "I like tea"]
    again = ["I like tea", "Nice. Why tea?", "I won my cats", "Great!", "I like tea"]
    for turns in twice, again:
        text = voiced.reply(turns, cut).text
        assert text.startswith("Nice.")
        assert not asks(text)


def test_the_judge_puts_cheer_after_bad_news_below_zero(voiced):
    conditions, judge = voiced.model.conditions, voiced.model.judge
    vector = conditions.vector(["I lost my keys"], BAD)
    fit = judge.fit(vector, ["Sorry.", "Great!"])
    assert fit["Great!"] < 0 < fit["Sorry."]
    assert judge.openings(vector)[0] == "Sorry."


def test_news_that_may_be_bad_gets_no_cheer(voiced):
    assert voiced.reply(["I won my maps"], cut, labels=GOOD).text == "Great!"
    doubtful = {"mood=good": 0.65, "mood=bad": 0.35}
    assert voiced.reply(["I won my maps"], cut, labels=doubtful).text != "Great!"


def test_it_abstains_when_the_judge_finds_nothing_fit(voiced):
    assert replace(voiced, min_fit=99).reply(["I like tea"], cut) == Choice(None, "no fit reply")
