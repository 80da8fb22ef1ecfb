from dialogue_models.understander.metrics import Outcome
from dialogue_models.understander.model import Prediction
from dialogue_models.understander.rows import Row
from dialogue_plugins.understander.report import report


def outcome(lang, task, truth, label):
    return Outcome(
        Row("a", lang, [], {task: truth}), Prediction({task: [(label, 0.9)]}, [], 1, True)
    )


def test_every_languages_intent_mistakes_come_before_commoner_ones_of_other_tasks():
    acts = [outcome("en", "act", f"act{n}", "ask") for n in range(20)] * 3
    intents = [outcome("ja", "intent", "bye", "hi"), outcome("en", "intent", "hi", "bye")]
    result = report([*acts, *intents], "test files", plots=True)
    assert [part.title for part in result.parts if part.title.startswith("Confusions")] == [
        "Confusions of intent in en: 1 of 1 rows",
        "Confusions of intent in ja: 1 of 1 rows",
        "Confusions of act in en: 60 of 60 rows, the commonest 5 pairs",
    ]
    assert len(result.metrics["confusions"]) == 22
    assert all(f">{name}<" in result.parts[-2].svg for name in ("intent, ja", "act, en"))
