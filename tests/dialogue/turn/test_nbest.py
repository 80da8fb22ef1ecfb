import pytest
from hypothesis import given
from hypothesis import strategies as st

from dialogue import Label, Slot, Understanding
from dialogue.messages import Alternative, Utterance
from dialogue.turn import nbest


def means(intent, confidence=0.9, in_scope=True, **slots):
    return Understanding(
        in_scope=in_scope,
        labels={"intent": Label(name=intent, confidence=confidence)},
        slots=[
            Slot(name=name, start=start, end=start + len(text), text=text)
            for name, (start, text) in slots.items()
        ],
    )


def ranked(count, **values):
    return [
        Alternative(text=str(index), **{key: each[index] for key, each in values.items()})
        for index in range(count)
    ]


def intent(understanding):
    return understanding.labels["intent"].name if understanding.in_scope else None


def test_the_utterance_comes_first_and_each_text_counts_once():
    texts = ["light son", " Lights  on", "", "light son", *map(str, range(20))]
    alternatives = [Alternative(text=text, score=-index) for index, text in enumerate(texts)]
    heard = nbest.hypotheses(Utterance(text="lights on", confidence=0.6, alternatives=alternatives))
    assert heard[:2] == [Alternative(text="lights on", confidence=0.6, score=-1), alternatives[0]]
    assert [h.text for h in heard[2:]] == list("01234567")


def test_alternatives_that_agree_outvote_the_first():
    understandings = [means("music", 0.8), means("timer"), means("timer"), means("timer")]
    combined = nbest.combine(ranked(4), understandings)
    assert intent(combined) == "timer"
    assert [label.name for label in combined.ranking["intent"]] == ["timer", "music"]
    assert combined.labels["intent"].confidence < 0.6


def test_an_alternative_that_makes_clear_sense_beats_a_doubtful_first():
    assert intent(nbest.combine(ranked(2), [means("music", 0.5), means("timer")])) == "timer"
    assert intent(nbest.combine(ranked(2), [means("music"), means("timer")])) == "music"


@pytest.mark.parametrize(
    ("evidence", "expected"),
    [
        ({}, "timer"),
        ({"score": [228.4, 228.3]}, "timer"),
        ({"score": [228.4, 190.0]}, None),
        ({"confidence": [0.5, 0.4]}, "timer"),
        ({"confidence": [0.95, 0.05]}, None),
        ({"confidence": [0.95, None]}, None),
    ],
)
def test_only_a_likely_alternative_brings_an_utterance_into_scope(evidence, expected):
    understandings = [means("music", in_scope=False), means("timer")]
    assert intent(nbest.combine(ranked(2, **evidence), understandings)) == expected


def test_an_outvoted_first_takes_the_winners_slots_at_its_own_offsets():
    heard = [Alternative(text="time her for 5 minutes"), Alternative(text="timer for 5 minutes")]
    winner = means("timer", duration=(10, "5 minutes"), kind=(0, "timer"))
    [slot] = nbest.combine(heard, [means("call", 0.4, person=(5, "her")), winner]).slots
    assert (slot.name, heard[0].text[slot.start : slot.end]) == ("duration", "5 minutes")


@pytest.mark.parametrize(
    ("evidence", "second", "expected"),
    [
        ({"score": [-3120.0, -3121.0]}, "off", 1),
        ({"confidence": [0.3, 0.25]}, "on", 0.55),
        ({"confidence": [0.3, 0.25]}, "off", 0.3),
        ({"confidence": [0.9, 0.8]}, "on", 1),
        ({"confidence": [0.1, None]}, "on", 0.1),
    ],
)
def test_confidence_adds_up_only_stated_probabilities_of_one_meaning(evidence, second, expected):
    heard, understandings = ranked(2, **evidence), [means("on"), means(second)]
    combined = nbest.combine(heard, understandings)
    assert nbest.confidence(heard, understandings, combined) == pytest.approx(expected)


scores = st.none() | st.floats(allow_nan=False, allow_infinity=False)
alternatives = st.builds(Alternative, confidence=st.none() | st.floats(0, 1), score=scores)
meanings = st.just(Understanding()) | st.builds(
    means, st.sampled_from("abc"), st.floats(0, 1), st.booleans()
)


@given(st.lists(st.tuples(alternatives, meanings), min_size=1, max_size=10))
def test_any_scores_give_probabilities(pairs):
    heard, understandings = map(list, zip(*pairs, strict=True))
    combined = nbest.combine(heard, understandings)
    assert sum(nbest.weights(heard)) == pytest.approx(1)
    assert sum(label.confidence for label in combined.ranking.get("intent", [])) < 1.001
    assert 0 <= nbest.confidence(heard, understandings, combined) <= 1
    assert not combined.in_scope or any(u.in_scope for u in understandings)
