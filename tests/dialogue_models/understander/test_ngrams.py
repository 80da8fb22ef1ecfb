import numpy as np

from dialogue_models.understander.arrays import from_strings
from dialogue_models.understander.ngrams import NgramTable


def test_only_the_very_ngrams_of_training_are_found():
    table = NgramTable({"ngrams": from_strings(["ab", "|ab", "猫"]), "rarity": np.ones(4)})

    def found(word):
        return set(table([(word, 0, len(word), "", "")])[0].tolist()) - {0}

    assert [found(word) for word in ("ab", "猫", "扡", "xyz")] == [{1, 2}, {3}, set(), set()]
