"""Drawing examples from the model-written speech: alone, bare, or two sentences joined."""

from collections import Counter, defaultdict
from dataclasses import replace
from random import Random

from dialogue_models.reader.labels import Act
from dialogue_models.reader.rebuild.examples import Example, Part, acts
from dialogue_models.reader.rebuild.questioning import Questioner, stands_alone
from dialogue_models.reader.rebuild.speech import NO_QUESTION, Speech, Template

_BARE = Template("answers", ["*"], "inform", "{value}")
_ENDINGS = {
    "en": [""] * 5 + [" please"],
    "ja": ["", "", "", "です", "です", "です", "で", "ですね", "でお願いします"],
}
_NEVER_NAMES = {
    "en": ["noun"] * 5 + ["venue", "dish", "product", "grocery", "service", "symptom", "genre"],
    "ja": ["noun"] * 4
    + ["landmark", "venue", "destination", "origin", "origin", "dish", "service", "genre"],
}
_OPEN_FIELDS = {
    "en": ["request", "request", "symptom", "problem", "reason", "message", "instructions"],
    "ja": ["request", "symptom", "symptom", "fault", "reason", "message"],
}
_CLAUSE = {"en": 14, "ja": 7}
_CONJUNCTIONS = {
    "en": [" and ", ", and ", " so ", " but ", ", "],
    "ja": ["し、", "ので", "のと、", "、あと"],
}
PAUSES = {"en": [", ", ", ", " ", ". "], "ja": ["、", "、", "。", " "]}
# Pairs of acts said one after the other. The second is the whole utterance's.
_SEQUENCES: list[tuple[Act, Act]] = [
    ("yes", "yes"), ("yes", "wait"), ("yes", "inform"), ("yes", "inform"), ("yes", "change"),
    ("yes", "cancel"), ("no", "no"), ("no", "inform"), ("no", "change"), ("no", "cancel"),
    ("wait", "inform"), ("wait", "yes"), ("wait", "back"), ("change", "inform"),
    ("cancel", "cancel"), ("unknown", "cancel"), ("unknown", "human"), ("wait", "repeat"),
]  # fmt: skip


class Written:
    def __init__(self, speech: Speech, questioner: Questioner) -> None:
        self._speech = speech
        self._questioner = questioner
        counts = Counter(template.act for template in speech.templates)
        self._pool = [
            template
            for template in speech.templates
            for _ in range(_weight(template) + (counts[template.act] < 160))
        ]
        self._pairs = [t for t in speech.templates if t.topic == "pairs"]
        self._after_confirming: dict[Act, list[Template]] = defaultdict(list)
        self._answers: dict[str, list[Template]] = defaultdict(list)
        for template in self._pool:
            if template.markup.endswith("…") or "value" in template.markup:
                continue
            if "confirm" in template.asked or (template.asked, template.act) in _ANYWHERE:
                self._after_confirming[template.act].append(template)
            elif template.act == "inform" and len(template.asked) == 1:
                self._answers[template.asked[0]].append(template)

    def single(self, random: Random) -> Example:
        template = random.choice(self._pool)
        field = self._speech.asked_field(template, random)
        example = self._speech.example(template, field, random)
        if template.asked in (["*"], ["text"]) and random.random() < 0.25:
            example = self._with_strange_value(example, random)
        if "value" in template.markup:
            return self._questioner.in_either_language(example, field, random)
        return self._questioner.elsewhere(example, field, random)

    def bare(self, random: Random) -> Example:
        """A value with no frame, or hardly any. Only the value tells a name from a temple."""
        speech, chance = self._speech, random.random()
        if chance < 0.45:
            field = speech.asked_field(_BARE, random)
        else:
            field = "name" if chance < 0.83 else random.choice(_NEVER_NAMES[speech.lang])
        value = Part(speech.value(field, random), speech.kinds.get(field), field)
        ending = random.choice(_ENDINGS[speech.lang])
        example = Example(speech.lang, "", (value, Part(ending)), acts("inform"))
        if chance >= 0.83:
            question = speech.question(random.choice(["name", NO_QUESTION]), random)
            return replace(example.asked(question), acts=acts("other"))
        if field == "name" and ending == "です" and random.random() < 0.3:
            return example
        example = example.asked(speech.question(field, random), field)
        return self._questioner.in_either_language(example, field, random)

    def account(self, random: Random) -> Example:
        """An open question's answer runs over several clauses, dates and numbers included."""
        speech = self._speech
        field = random.choice(_OPEN_FIELDS[speech.lang])
        clauses = [value for value in speech.values[field] if len(value) > _CLAUSE[speech.lang]]
        text, *rest = random.sample(clauses, random.choice([1, 1, 2, 2, 3]))
        for clause in rest:
            text += random.choice(_CONJUNCTIONS[speech.lang]) + clause
        ending = random.choice(["", "んです", "んですけど", "です"]) if speech.lang == "ja" else ""
        example = Example(
            speech.lang, "", (Part(text, "text", field), Part(ending)), acts("inform")
        )
        return example.asked(speech.question(field, random), field)

    def pair(self, random: Random) -> Example:
        """Two values of one kind, of which the question picks one."""
        template = random.choice(self._pairs)
        return self._speech.example(template, random.choice(template.asked), random)

    def after_confirming(self, random: Random) -> Example:
        """A yes that goes on to something else must not be taken for a yes."""
        first, second = (
            self._speech.example(random.choice(self._after_confirming[act]), "confirm", random)
            for act in random.choice(_SEQUENCES)
        )
        return self._joined(first, second, random)

    def several_answers(self, random: Random) -> Example:
        asked, *others = random.sample(["name", "people", "date", "time"], random.choice([2, 2, 3]))
        example = self._speech.example(random.choice(self._answers[asked]), asked, random)
        question = example.question
        for field in others:
            more = self._speech.example(random.choice(self._answers[field]), field, random)
            if stands_alone(more) and {part.field for part in more.values} == {field}:
                example = self._joined(example, more, random)
        return example.asked(question, asked)

    def _with_strange_value(self, example: Example, random: Random) -> Example:
        """A bot's own fields have values that the reader has never met: a brand, a village."""
        field = random.choice(["surname", "surname", "venue", "title", "noun", "noun"])
        parts = (
            replace(part, text=self._speech.value(field, random)) if part.kind == "text" else part
            for part in example.parts
        )
        return replace(example, parts=tuple(parts))

    def _joined(self, first: Example, second: Example, random: Random) -> Example:
        pause = Part(random.choice(PAUSES[first.lang]))
        return replace(second, parts=(*first.parts, pause, *second.parts))


_ANYWHERE = [(["*"], act) for act in ("wait", "cancel", "back", "human", "repeat", "unknown")]


def _weight(template: Template) -> int:
    """A template that stands for more sentences, or teaches a rarer label, is drawn more often."""
    markup = template.markup
    values = markup.count("{") + markup.count("[")
    has_role = any(opening + sign in markup for opening in "{[" for sign in "~+-")
    return (
        1 + ("{" in markup) + ("value}" in markup) + (values > 1) + has_role + 2 * ("||" in markup)
    )
