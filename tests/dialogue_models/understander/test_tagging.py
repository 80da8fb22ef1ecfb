import itertools

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from dialogue_models.data.markup import Span
from dialogue_models.understander.blocks import Chain
from dialogue_models.understander.tagging import (
    best_probability,
    best_tags,
    grammar,
    split_units,
    to_spans,
    to_tags,
)
from dialogue_plugins.tokenizers.japanese import JapaneseSettings, JapaneseTokenizer

split = JapaneseTokenizer(JapaneseSettings()).split
NAMES = ["city", "time"]


def path_scores(scores, transitions):
    paths = list(itertools.product(range(scores.shape[1]), repeat=len(scores)))
    totals = [
        scores[range(len(path)), path].sum() + transitions[(0, *path[:-1]), path].sum()
        for path in paths
    ]
    return paths, np.array(totals)


@pytest.mark.parametrize(
    ("text", "start", "end"),
    [("東京都に行く", 0, 2), ("東 京 都に行く", 2, 5), ("ｶﾞｲﾄﾞﾌﾞｯｸ", 0, 5), ("play Jazz!", 5, 9)],
)
def test_a_span_may_start_or_end_inside_a_japanese_word(text, start, end):
    units, slots = split_units(text, split(text)), [Span("time", start, end)]
    assert to_spans(units, to_tags(units, slots, NAMES), NAMES) == slots


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.text("東京都あがｶﾞﾟ㍿…、 aＢ3𠮷\u3099\u200d\ufe0f😀", max_size=12))
def test_units_are_in_order_and_inside_their_words(text):
    words = split(text)
    units = split_units(text, words)
    assert {unit.word for unit in units} == set(range(len(words)))
    assert all(words[u.word].start <= u.start < u.end <= words[u.word].end for u in units)
    assert [unit.start for unit in units] == sorted(unit.start for unit in units)


@pytest.mark.parametrize("seed", range(8))
def test_the_search_finds_the_best_well_formed_path_and_its_probability(seed):
    chance = np.random.default_rng(seed)
    scores, transitions = 3 * chance.normal(size=(4, 5)), grammar(2) + chance.normal(size=(5, 5))
    paths, totals = path_scores(scores, transitions)
    assert tuple(best_tags(scores, transitions)) == paths[totals.argmax()]
    exact = np.exp(totals.max() - np.logaddexp.reduce(totals))
    assert best_probability(scores, transitions) == pytest.approx(exact, abs=1e-3)


def test_the_chain_loss_is_the_exact_likelihood_and_ignores_padding():
    torch.manual_seed(0)
    chain, scores = Chain(2), torch.randn(2, 4, 5)
    torch.nn.init.normal_(chain.learned)
    losses = chain(scores, torch.tensor([[1, 2, 0, -1], [-1, -1, -1, -1]]))
    paths, totals = path_scores(scores[0, :3].numpy(), chain.transitions().detach().numpy())
    exact = np.logaddexp.reduce(totals) - totals[paths.index((1, 2, 0))]
    assert losses.tolist() == pytest.approx([exact, 0], abs=1e-4)
