"""Bundles that the first release wrote, with what it said. Never rebuild them to pass a test."""

from pathlib import Path

import pytest

from dialogue_models.understander.model import Understander
from dialogue_plugins.tokenizers.english import split_words


@pytest.mark.parametrize(
    ("text", "intent", "confidence", "in_scope"),
    [
        ("will it rain in Paris", "weather", 0.992, True),
        ("play a tune", "music", 0.830, True),
        ("asdfgh", "greet", 0.659, False),
    ],
)
def test_one_with_a_fine_tuned_encoder_keeps_its_answers(text, intent, confidence, in_scope):
    model = Understander.load(Path(__file__).with_name("format1-pretrained"))
    said = model.predict(text, "en", split_words(text))
    assert said.ranking["intent"][0] == (intent, pytest.approx(confidence, abs=0.02))
    assert said.in_scope == in_scope
