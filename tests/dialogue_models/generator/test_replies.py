from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest

from dialogue_models.checkpoints import Checkpoint
from dialogue_models.errors import ModelError
from dialogue_models.generator import evaluation
from dialogue_models.generator.blocklist import BlockList, read_blocklist
from dialogue_models.generator.building import package
from dialogue_models.generator.model import Generator
from dialogue_models.generator.replies import Choice, Replier, garbles
from dialogue_models.generator.search import Search, search
from dialogue_models.generator.training import fit
from dialogue_models.generator.vocabulary import FIT
from tests.dialogue_models.generator.toys import CHAT, THINGS, cut, tiny

DULL = [[prompt, "I see."] for prompt, _ in CHAT] * 2
BOASTS = [[prompt, "My wife too."] for prompt, _ in CHAT] * 3
LOOP = [["Sing", "la la la la la la"]] * 4


@pytest.fixture(scope="module")
def replier(tmp_path_factory):
    runs = CHAT + DULL + BOASTS + LOOP
    recipe, vocabulary, *splits = tiny(
        runs,
        is_unfit=lambda reply: "wife" in reply,
        min_steps=260,
        optimizer="muon",
        batch_size=100,
    )
    checkpoint = Checkpoint(tmp_path_factory.mktemp("toy") / "checkpoint.pt", "")
    network, _ = fit(recipe, vocabulary.size, *splits, checkpoint, lambda *_: None)
    description, files = package(network, vocabulary, runs, [], cut)
    settings = Search(mutual_information=1)
    return Replier(Generator(recipe, files.get), settings, BlockList(), description["max_surprise"])


def found(model, prompt, seed=0, **settings):
    source = model.encode(model.source_ids([prompt], cut))
    return source, search(model, source, Search(**settings), np.random.default_rng(seed))


def spelt(model, hypotheses):
    return ["".join(map(model.vocabulary.piece, one.tokens)) for one in hypotheses]


def blocklist(folder, text):
    (folder / "list.txt").write_text(text, encoding="utf-8")
    return read_blocklist(folder / "list.txt")


def test_greedy_search_gives_the_likeliest_of_the_replies_that_were_fit(replier):
    _, hypotheses = found(replier.model, "I like tea", method="greedy")
    assert spelt(replier.model, hypotheses) == ["I see."]


def test_beam_scores_are_the_models_and_no_special_token_appears(replier):
    source, hypotheses = found(replier.model, "I like tea", width=6)
    assert spelt(replier.model, hypotheses)[:2] == ["I see.", "Why tea?"]
    rescored = replier.model.score(source, [[FIT, *one.tokens] for one in hypotheses])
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
    # Half the replies are this one, which has 4 tokens and 12 characters, plus an end each.
    scores = evaluation.likelihoods(replier.model, BOASTS[:1], cut)
    assert scores["perplexity"] == pytest.approx(2 ** (1 / 5), rel=0.03)
    assert scores["bits_per_character"] == pytest.approx(np.log2(scores["perplexity"]) * 5 / 13)
    assert evaluation.picks_true_prompt(replier.model, CHAT, cut) == 1
    assert evaluation.picks_true_prompt(replier.model, DULL, cut) < 0.3
    choices = [Choice(text) for text in ("a", "a", "a", "b", None)]
    assert evaluation.diversity(choices) == {"answered": 0.8, "distinct": 0.5, "commonest": 0.75}


def test_a_failed_copy_of_the_users_word_is_caught():
    assert garbles("What do you like about kyy?", "I just got back from Kyoto")
    assert not garbles("What do you like about Kyoto?", "I just got back from Kyoto")
    assert not garbles("Tell me more!", "I saw a movie")
