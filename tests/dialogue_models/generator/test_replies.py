import random
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest

from dialogue_models.errors import ModelError
from dialogue_models.generator import evaluation
from dialogue_models.generator.blocklist import read_blocklist
from dialogue_models.generator.replies import Choice
from dialogue_models.generator.search import Search, search
from tests.dialogue_models.generator.toys import CHAT, THINGS, cut, trained

DULL = [[prompt, "I see."] for prompt, _ in CHAT] * 2
LOOP = [["Sing", "la la la la la la"]] * 4


@pytest.fixture(scope="module")
def replier(tmp_path_factory):
    folder = tmp_path_factory.mktemp("toy")
    return trained(folder, CHAT + DULL + LOOP, min_steps=260, batch_size=100)


def found(model, prompt, seed=0, **settings):
    source = model.encode(model.source_ids([prompt], cut))
    return source, search(model, source, Search(**settings), np.random.default_rng(seed))


def spelt(model, hypotheses):
    return ["".join(map(model.vocabulary.piece, one.tokens)) for one in hypotheses]


def blocklist(folder, text):
    (folder / "list.txt").write_text(text, encoding="utf-8")
    return read_blocklist(folder / "list.txt")


def test_greedy_search_gives_the_likeliest_reply(replier):
    _, hypotheses = found(replier.model, "I like tea", method="greedy")
    assert spelt(replier.model, hypotheses) == ["I see."]


def test_beam_scores_are_the_models_and_no_special_token_appears(replier):
    source, hypotheses = found(replier.model, "I like tea", width=6)
    assert spelt(replier.model, hypotheses)[:2] == ["I see.", "Why tea?"]
    rescored = replier.model.score(
        source, [[replier.model.kind, *one.tokens] for one in hypotheses]
    )
    assert [one.score for one in hypotheses] == pytest.approx(rescored, abs=0.5)
    assert all(min(one.tokens) >= replier.model.vocabulary.first_word for one in hypotheses)


def test_sampling_varies_with_its_seed_alone(replier):
    def sample(seed):
        hypotheses = found(replier.model, "I like tea", seed, method="sample", width=1)[1]
        return spelt(replier.model, hypotheses)[0]

    samples = [sample(seed) for seed in range(20)]
    assert set(samples) >= {"I see.", "Why tea?"}
    assert samples == [sample(seed) for seed in range(20)]


def test_no_run_of_tokens_is_repeated(replier):
    assert spelt(replier.model, found(replier.model, "Sing", no_repeat=0)[1])[0].count("la") > 2
    hypotheses = found(replier.model, "Sing", no_repeat=2)[1]
    assert hypotheses
    assert all(len(set(pairwise(tokens))) == len(tokens) - 1 for tokens, _ in hypotheses)


def test_mutual_information_prefers_the_specific_reply_to_the_dull_one(replier):
    plain = replace(replier, settings=Search(mutual_information=0), min_relevance=-9)
    assert plain.reply(["I like jazz"], cut).text == "I see."
    for thing in THINGS:
        assert replier.reply([f"I like {thing}"], cut).text == f"Why {thing}?"


def test_it_repeats_neither_itself_nor_the_user(replier):
    assert replier.reply(["I like tea", "Why tea?", "I like tea"], cut).text != "Why tea?"
    lenient = replace(replier, settings=Search("greedy"), max_surprise=99, min_relevance=-9)
    assert lenient.reply(["I see"], cut).why_not == "no fit reply"


@pytest.mark.parametrize("prompt", ["xqzt vvk", "tea my like lost I I", "!!!", "🙂", ""])
def test_it_abstains_on_gibberish(replier, prompt):
    assert replier.reply([prompt], cut) == Choice(None, "gibberish")


def test_the_block_list_stops_prompts_and_replies(replier, tmp_path):
    guarded = replace(replier, blocked=blocklist(tmp_path, "[Prompts]\njazz\n[replies]\n/^why/"))
    assert guarded.reply(["I like ＪＡＺＺ!"], cut) == Choice(None, "blocked prompt")
    assert "Why" not in (guarded.reply(["I like tea"], cut).text or "")


def test_an_exchange_rule_stops_a_reply_only_after_its_prompt(replier, tmp_path):
    guarded = replace(replier, blocked=blocklist(tmp_path, "[exchanges]\n/like tea.*\\nwhy/"))
    assert "Why" not in (guarded.reply(["I like\ntea"], cut).text or "")
    assert guarded.reply(["I like jazz"], cut).text == "Why jazz?"


def test_phrases_match_whole_latin_words_and_any_part_of_japanese(tmp_path):
    blocked = blocklist(tmp_path, "\ufeff# note\r\n\r\n Ass \r\nshut up\r\nﾊﾞｶ\r\n")
    for rules in blocked.prompts, blocked.replies:
        assert all(map(rules.blocks, ["you ass?", "Shut, UP!", "大バカ者", "あassだ"]))
        assert not any(map(rules.blocks, ["classic", "shut upstairs", "note"]))


@pytest.mark.parametrize("line", ["/(/", "[answers]", "???"])
def test_a_bad_block_list_line_is_named(tmp_path, line):
    with pytest.raises(ModelError, match=r"list\.txt:2:"):
        blocklist(tmp_path, f"fine\n{line}\n")


def test_scores_match_the_toy_corpus(replier):
    # Two replies in three are this one, which has 3 tokens and 6 characters, plus an end each.
    scores = evaluation.likelihoods(replier.model, DULL[:1], cut)
    assert scores["perplexity"] == pytest.approx(1.5 ** (1 / 4), rel=0.03)
    assert scores["bits_per_character"] == pytest.approx(np.log2(scores["perplexity"]) * 4 / 7)
    assert evaluation.picks_true_prompt(replier.model, CHAT, cut) == 1
    assert evaluation.picks_true_prompt(replier.model, DULL, cut) < 0.3
    choices = [Choice(text) for text in ("a", "a", "a", "b", None)]
    assert evaluation.diversity(choices) == {"answered": 0.8, "distinct": 0.5, "commonest": 0.75}


def test_it_copies_a_name_that_it_has_never_seen(tmp_path):
    chance = random.Random(0)
    names = ["".join(chance.sample("bcdfgjkmnpqrsvxz", chance.randint(2, 5))) for _ in range(400)]
    runs = [[f"I went to {name} today", f"How was {name}?"] for name in names]
    copier = trained(tmp_path, runs, tokens="subword", vocabulary=300, min_steps=150)
    copier = replace(copier, max_surprise=99, settings=Search())
    for name in "zbqnx", "vkd":
        assert copier.reply([f"I went to {name} today"], cut).text == f"How was {name}?"


def test_a_voice_says_no_word_that_is_neither_its_own_nor_the_users(replier, monkeypatch):
    monkeypatch.setattr(replier.model, "voice_words", " sorry about ")
    assert replier.reply(["I lost my tea"], cut) == Choice(None, "no fit reply")
    monkeypatch.setattr(replier.model, "voice_words", " sorry about the ")
    assert replier.reply(["I lost my tea"], cut).text == "Sorry about the tea."


def test_it_abstains_when_even_its_best_reply_is_unlikely(replier):
    # The likeliest reply has two chances in three, which is 0.4 nats.
    assert replace(replier, max_doubt=0.2).reply(["I like tea"], cut) == Choice(None, "unsure")
    assert replace(replier, max_doubt=2).reply(["I like tea"], cut).text == "Why tea?"
