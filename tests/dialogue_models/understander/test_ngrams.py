import random
import string
import tracemalloc

import numpy as np

from dialogue_models.understander.arrays import from_strings
from dialogue_models.understander.ngram_training import fit_ngrams
from dialogue_models.understander.ngrams import NgramScorer, NgramTable
from dialogue_models.understander.rows import Row, task_labels
from dialogue_plugins.tokenizers.english import split_words


def test_only_the_very_ngrams_of_training_are_found():
    table = NgramTable({"ngrams": from_strings(["ab", "|ab", "猫"]), "rarity": np.ones(4)})

    def found(word):
        return set(table([(word, 0, len(word), "", "")])[0].tolist()) - {0}

    assert [found(word) for word in ("ab", "猫", "扡", "xyz")] == [{1, 2}, {3}, set(), set()]


def rows_of_their_own_words(labels):
    chance = random.Random(0)
    for label in range(labels):
        own = ["".join(chance.choices(string.ascii_lowercase, k=7)) for _ in range(4)]
        for text in map(" ".join, (own[:3], own[1:])):
            yield Row(text, "en", split_words(text), {"intent": f"{label:04}"})


def fitted(labels):
    rows = list(rows_of_their_own_words(labels))
    tracemalloc.start()
    arrays = fit_ngrams(rows, np.zeros((len(rows), 0), np.float32), task_labels(rows))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return rows, NgramScorer(arrays), peak


def test_memory_grows_in_proportion_to_the_labels_and_each_is_still_found():
    (_, _, small), (rows, scorer, large) = fitted(65), fitted(260)
    assert large < 6 * small
    found = [scorer(row.words, np.zeros(0, np.float32))[0].argmax() for row in rows]
    assert found == [int(row.labels["intent"]) for row in rows]
