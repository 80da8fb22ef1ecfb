import pytest

from dialogue_models.data.markup import parse_inline
from dialogue_models.understander.gazetteer import Gazetteer, fit_gazetteer
from dialogue_models.understander.rows import Row
from dialogue_models.understander.tagging import split_units
from dialogue_plugins.tokenizers.english import split_words


def test_a_value_is_favoured_as_often_as_it_was_marked():
    lines = ["to [New York](city)", "to [Nice](city)", "nice day", "very nice", "a new car"]
    rows = [
        Row(text, "en", split_words(text), {}, slots) for text, slots in map(parse_inline, lines)
    ]
    gazetteer = Gazetteer(fit_gazetteer(rows, ["city"]))
    words = split_words(text := "new NEW YORK is nice")
    _, begins, continues = gazetteer.bonus(words, split_units(text, words), 3).T
    assert begins == pytest.approx([0, 1 / 1.5, 0, 0, 1 / 3.5], abs=1e-3)
    assert continues == pytest.approx([0, 0, 1 / 1.5, 0, 0], abs=1e-3)
