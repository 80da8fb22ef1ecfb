"""Saying an utterance to a question other than its own, so that the question comes to matter."""

from dataclasses import replace
from pathlib import Path
from random import Random

from dialogue_models.reader.rebuild.examples import Example, acts
from dialogue_models.reader.rebuild.speech import NO_QUESTION, Speech

_FORM_FIELDS = ["name"] * 4 + ["date", "time", "people", "duration", "phone", "confirm", "confirm"]
_SHORTEST_FRAME = {"en": 9, "ja": 6}


class Questioner:
    def __init__(self, speech: dict[str, Speech]) -> None:
        self._speech = speech
        # On each line, text fields whose values could answer one another's questions. A field on
        # no line is open (a reason, a message): almost anything could answer it.
        lines = Path(__file__).with_name("related.txt").read_text(encoding="utf-8").splitlines()
        self._related: dict[str, set[str]] = {}
        for line in lines:
            for field in line.split():
                self._related.setdefault(field, set()).update(line.split())

    def _ask(self, example: Example, field: str, random: Random) -> Example:
        return example.asked(self._speech[example.lang].question(field, random), field)

    def in_either_language(self, example: Example, field: str, random: Random) -> Example:
        other = self._speech["en" if example.lang == "ja" else "ja"]
        if random.random() < 0.04 and field in other.questions:
            return replace(example, question=other.question(field, random))
        return example

    def second_read(self, example: Example, random: Random) -> Example:
        """As when a form looks for a text field that it didn't ask for: there, or not there."""
        speech = self._speech[example.lang]
        held = [part.field for part in example.values if part.kind == "text"]
        if (
            known := [field for field in held if field in speech.questions]
        ) and random.random() < 0.6:
            asked = self._ask(example, random.choice(known), random)
            return replace(asked, acts=acts("inform"))
        if not set(held) <= self._related.keys() or "text" in example.unlabelled:
            return example.asked("")
        near = {other for field in held for other in self._related[field]}
        absent = [field for field in speech.texts if field in self._related and field not in near]
        if len(ends := {"origin", "destination"} & set(held)) == 1 == len(held):
            absent += sorted({"origin", "destination"} - ends) * 12
        asked = self._ask(example, random.choice(absent), random)
        return replace(asked, acts=example.acts | {"other"})

    def aside(self, example: Example, random: Random, field: str | None = None) -> Example:
        """A request or remark: at the start, in the middle of a form, or read a second time."""
        has_text = any(part.kind == "text" for part in example.values)
        if field is None and random.random() < (0.5 if has_text else 0.15):
            return self.second_read(example, random)
        field = field or random.choice([*_FORM_FIELDS, *[NO_QUESTION] * 5])
        question = self._speech[example.lang].question(field, random)
        allowed = example.acts
        if field == NO_QUESTION and "other" in allowed:
            allowed |= {"inform"}
        # A date in a digression ("the weather tomorrow") doesn't answer the question.
        asked = example.asked(question) if allowed != {"inform"} else example.asked(question, field)
        return replace(asked, acts=allowed, unlabelled=example.unlabelled - {"text"})

    def elsewhere(self, example: Example, field: str, random: Random) -> Example:
        """A written utterance whose frame shows what its values are, said to another question."""
        frame = sum(len(part.text) for part in example.parts if not part.kind)
        if example.acts != {"inform"} or not example.values:
            return example
        has_text = any(part.kind == "text" for part in example.values)
        if has_text and field in (NO_QUESTION, "confirm", "change"):
            return self.second_read(example, random)
        if frame < _SHORTEST_FRAME[example.lang] and not _is_plain(example):
            return example
        if any(part.kind in ("name", "digits", "number") for part in example.values):
            return example
        if random.random() < 0.4:
            return self.second_read(example, random)
        other = self._ask(example, random.choice(_FORM_FIELDS), random)
        return replace(other, acts=acts("inform", "other") if has_text else example.acts)


def _is_plain(example: Example) -> bool:
    """Its values show their kinds by themselves, as 7 and "seven" don't."""
    least = 8 if example.lang == "en" else 2
    return all(
        part.kind in ("date", "time", "people", "duration")
        and len(part.text) >= least
        and not part.text.isdigit()
        for part in example.values
    )
