"""Saying an utterance to a question other than its own, so that the question comes to matter."""

import re
from dataclasses import replace
from pathlib import Path
from random import Random

from dialogue_models.reader.rebuild.examples import Example, Part, acts
from dialogue_models.reader.rebuild.speech import NO_QUESTION, Speech

_FORM_FIELDS = ["name"] * 4 + ["date", "time", "people", "duration", "phone", "confirm", "confirm"]
_SHORTEST_FRAME = {"en": 14, "ja": 7}
_INTRODUCTION = re.compile("name|call me|under|申し|名前|といい|と言い|呼んで")
_BARE_NUMBER = re.compile(r"[\d〇一二三四五六七八九十]+|[a-z]{3,6}|[a-z]+teen|[ぁ-ん]{1,3}")
_NUMBER_CUE = re.compile(r"\bat $|of us|party|table for|人数")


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
        if random.random() < 0.08 and field in other.questions:
            return replace(example, question=other.question(field, random))
        return example

    def for_one_value(self, example: Example, random: Random) -> Example:
        """Of several values, only the one that is asked for answers. Like ones are the hardest."""
        kinds = [part.kind for part in example.values]
        fields = [
            part.field
            for part in example.values
            if part.field in self._speech[example.lang].questions
            for _ in range(4 if kinds.count(part.kind) > 1 else 1)
        ]
        if not fields:
            return example
        return replace(self._ask(example, random.choice(fields), random), acts=acts("inform"))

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
            # "Cancel my alarm" is a request like any other, unless a form is open.
            allowed = allowed - {"cancel"} | {"inform"} if len(allowed) < 5 else allowed
        # A date in a digression ("the weather tomorrow") doesn't answer the question.
        asked = example.asked(question) if allowed != {"inform"} else example.asked(question, field)
        return replace(asked, acts=allowed, unlabelled=example.unlabelled - {"text"})

    def elsewhere(self, example: Example, field: str, random: Random) -> Example:
        """A written utterance, which is at times said to another question if its words allow."""
        has_text = any(part.kind == "text" and not part.answers for part in example.values)
        if example.acts == {"inform"} and has_text and random.random() < 0.7:
            return self.second_read(example, random)
        if example.acts != {"inform"} or not stands_alone(example) or random.random() < 0.65:
            return self.in_either_language(example, field, random)
        if random.random() < 0.35:
            return self.second_read(example, random)
        other = self._ask(example, random.choice([*_FORM_FIELDS, NO_QUESTION]), random)
        only_text = all(part.kind == "text" for part in example.values)
        return replace(other, acts=acts("inform", "other") if only_text else example.acts)


def stands_alone(example: Example) -> bool:
    """Its words show what its values are without the question, as "make it 7" doesn't."""
    frame = "".join(part.text for part in example.parts if not part.kind)

    def shows(part: Part) -> bool:
        if part.kind == "text":
            return len(frame) >= _SHORTEST_FRAME[example.lang]
        if part.kind == "name":
            return bool(_INTRODUCTION.search(frame))
        is_bare = _BARE_NUMBER.fullmatch(part.text.lower()) and not _NUMBER_CUE.search(frame)
        if part.kind == "date":
            return not part.text.isdigit()
        return part.kind in ("time", "people", "duration", "email") and not is_bare

    return bool(example.values) and all(map(shows, example.values))
