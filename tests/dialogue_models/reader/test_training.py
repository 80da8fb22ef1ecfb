from dataclasses import replace
from random import Random

import pytest
import torch

from dialogue_models.checkpoints import Checkpoint
from dialogue_models.encoder.network import Transformer
from dialogue_models.reader.labels import KINDS, OUTSIDE, beginning
from dialogue_models.reader.model import Reader
from dialogue_models.reader.rebuild import augment
from dialogue_models.reader.rebuild.examples import Example, Part, acts
from dialogue_models.reader.rebuild.network import Network
from dialogue_models.reader.rebuild.pauses import pauses
from dialogue_models.reader.rebuild.speech import Speech
from dialogue_models.reader.rebuild.training import to_row, train


def toy_examples(random):
    """A bare number is whatever was asked for, and 人で is one piece."""
    for _ in range(4):
        number = str(random.randrange(2, 10))
        for question, kind in (("How many?", "people"), ("What time?", "time")):
            yield Example("en", question, (Part(number, kind, answers=True),), acts("inform"))
        people = Part(f"{number}人", "people", answers=True)
        yield Example("ja", "何名？", (people, Part("で")), acts("inform"))
        yield Example("en", "Right?", (Part("yes"),), acts("yes"))
        yield Example("en", "Right?", (Part("and the"),), finished=False)


def toy_network():
    torch.manual_seed(0)
    return Network(Transformer(layers=1))


def test_it_learns_from_the_question_and_ends_a_value_inside_a_piece():
    network = toy_network()
    train(network, toy_examples, rounds=40, rate=1e-3)
    reader = Reader(network.export())

    def found(question, text):
        return [(text[s.start : s.end], s.kind) for s in reader.read(question, text).spans]

    assert found("How many?", "7") == [("7", "people")]
    assert found("What time?", "7") == [("7", "time")]
    assert found("何名？", "3人で") == [("3人", "people")]
    assert reader.read("Right?", "yes").act == "yes"
    assert reader.read("Right?", "and the").finished < 0.5 < reader.read("Right?", "yes").finished


def test_an_interrupted_training_ends_as_an_unbroken_one_does(tmp_path):
    rounds = iter(range(3))

    def interrupted(random):
        if next(rounds) == 1:
            raise KeyboardInterrupt
        return toy_examples(random)

    checkpoint = Checkpoint(tmp_path / "checkpoint", "run")
    with pytest.raises(KeyboardInterrupt):
        train(toy_network(), interrupted, 2, checkpoint=checkpoint)
    train(resumed := toy_network(), interrupted, 2, checkpoint=checkpoint)
    train(unbroken := toy_network(), toy_examples, 2)
    assert torch.equal(resumed.act.weight, unbroken.act.weight)


def test_a_kind_that_a_corpus_does_not_mark_is_allowed_between_its_spans():
    parts = (Part("7", "time"), Part(" for two"))
    marked = Example("en", "", parts)
    assert to_row(marked).tags[2].nonzero()[0].tolist() == [OUTSIDE]
    tags = to_row(replace(marked, unlabelled=frozenset({"people"}))).tags
    assert tags[0].nonzero()[0].tolist() == [beginning("time")]
    assert tags[2, [OUTSIDE, beginning("people")]].all()


@pytest.mark.parametrize("lang", ["ja", "en"])
def test_every_written_line_makes_an_example_whose_values_survive_respelling(lang):
    speech, random = Speech(lang), Random(0)
    for field, questions in speech.questions.items():
        assert all("{" not in speech.question(field, random) for _ in questions)
    for template in speech.templates:
        example = speech.example(template, speech.asked_field(template, random), random)
        assert not set(example.text) & set("{}[]|"), template
        assert all(part.kind in KINDS and part.text.strip() for part in example.values), template
        assert len(augment.respelt(example, random).values) == len(example.values)


def test_a_pause_is_a_turns_end_only_if_the_other_speaker_fills_it():
    segments = [
        ("doctor", 0.0, 1.0, "Hello. What's wrong?"),
        ("patient", 1.5, 2.0, "Um, <UNIN/> my"),
        ("patient", 3.0, 4.0, "knee."),
        ("doctor", 4.5, 5.0, "Which?"),
        ("patient", 5.5, 6.0, "Left."),
    ]
    turns = [dict(zip(("speaker", "start", "end", "text"), s, strict=True)) for s in segments]
    assert [pause[1:] for pause in pauses({"turns": turns}) if pause.speaker == "patient"] == [
        ("What's wrong?", "Um, my", 1.0),
        ("What's wrong?", "Um, my knee.", None),
    ]
