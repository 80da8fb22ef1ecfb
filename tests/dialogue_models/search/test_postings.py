import math
import random

import numpy as np
import pytest

from dialogue_models.search.postings import Postings, spans


def documents(seed):
    chance = random.Random(seed)
    return [chance.choices("abcdefgh", k=chance.randint(0, 9)) for _ in range(chance.randint(1, 8))]


@pytest.mark.parametrize("seed", range(20))
def test_cosines_are_those_of_the_plain_vectors(seed):
    texts, query = documents(seed), ["a", "c", "a", "unknown"]
    postings = Postings(texts)
    postings.normalise()
    terms = postings.find(query)
    scores = postings.sum(terms, postings.idf[terms])
    for text, score in zip(texts, scores, strict=True):
        weights = {term: postings.idf[postings.numbers[term]] for term in text}
        shared = sum(weight**2 for term, weight in weights.items() if term in query)
        assert score == pytest.approx(shared / (math.hypot(*weights.values()) or 1), abs=1e-5)


def test_bm25_prefers_more_mentions_and_shorter_documents():
    postings = Postings([["a", "a"], ["a", "b"], ["a", "b", "c", "d"], ["b"]])
    postings.saturate()
    twice, once, diluted, never = postings.sum(postings.find(["a"]), np.ones(1, np.float32))
    assert 1 > twice > once > diluted > never == 0


@pytest.mark.parametrize("seed", range(20))
def test_the_forward_index_gives_back_each_documents_terms(seed):
    texts = documents(seed)
    postings = Postings(texts)
    starts, terms, _ = postings.by_document()
    chosen = np.array(random.Random(seed).choices(range(len(texts)), k=4))
    places, sizes = spans(starts, chosen)
    for number, found in zip(chosen, np.split(terms[places], sizes.cumsum()[:-1]), strict=True):
        assert sorted(found) == sorted(postings.find(texts[number]))
