"""What one round of training holds: each source's examples, said to many different questions."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from random import Random

from dialogue_models.reader.rebuild import augment, english_corpora, japanese_corpora
from dialogue_models.reader.rebuild import request_corpora as requests
from dialogue_models.reader.rebuild.examples import ANY_ACT, Example, Part, acts, read_rows
from dialogue_models.reader.rebuild.pauses import pauses
from dialogue_models.reader.rebuild.questioning import Questioner
from dialogue_models.reader.rebuild.speech import NO_QUESTION, Speech, Template

Source = Callable[[Random], Example]

_CUT_SHARE = 0.24
_JOINS = {
    "en": ["and ", "and ", "and then ", "and also ", "also ", "then ", "oh and ", "plus ", ""],
    "ja": ["それと", "あと", "それから", "あと、", "それと、", "ついでに", "そして", "それで", ""],
}
_BARE = Template(["*"], "inform", "{value}")


class Mixture:
    def __init__(self, data: Path) -> None:
        self._speech = {lang: Speech(lang) for lang in ("en", "ja")}
        self._questioner = Questioner(self._speech)
        self._restaurants = list(english_corpora.restaurants(data))
        self._sgd = list(english_corpora.sgd(data))
        self._jmultiwoz = list(japanese_corpora.jmultiwoz(data))
        self._massive = {lang: list(requests.massive(data, lang)) for lang in self._speech}
        asdc = list(japanese_corpora.asdc(data))
        clinc = list(requests.clinc(data))
        self._borrow_values_and_questions()

        prompted = [turn for turn in self._sgd if turn[1] in ("request", "confirm")]
        bookings = [example for example in self._jmultiwoz if example.acts == {"inform"}]
        polar = [example for example in asdc if example.acts != ANY_ACT and len(example.text) > 3]
        steering = [example for example in clinc if "other" not in example.acts]
        spoken = [
            _paused(*pause) for row in read_rows(data, "primock57", "en") for pause in pauses(row)
        ]
        self._sources: list[tuple[int, Source]] = [
            (400, self._restaurant_turn),
            (340, lambda random: self._sgd_turn(*random.choice(prompted), random)),
            (150, lambda random: self._sgd_turn(*random.choice(self._sgd), random)),
            (110, lambda random: self._booking(random.choice(bookings), random)),
            (170, self._aside(self._jmultiwoz)),
            (120, lambda random: random.choice(polar)),
            (110, lambda random: random.choice(asdc)),
            (50, self._aside([e for e in asdc if e.acts == ANY_ACT and len(e.text) > 6], "name")),
            (60, self._aside(clinc)),
            (25, self._aside(steering, "confirm")),
            (70, lambda random: random.choice(spoken)),
        ]
        for lang, speech in self._speech.items():
            self._sources += [
                (720, self._written(speech)),
                (150, lambda random, speech=speech: self._bare(speech, random)),  # type: ignore[misc]
                (140, self._aside(self._massive[lang])),
                (50, self._aside(list(requests.small_talk(data, lang)))),
                (55, lambda random, lang=lang: self._two_requests(lang, random)),  # type: ignore[misc]
            ]
        self._values = {
            augment.unpunctuated(value)
            for speech in self._speech.values()
            for values in speech.values.values()
            for value in values
        }
        warm_up = Random(0)
        self._wholes = {
            self._shape(example)
            for count, source in self._sources
            for _ in range(15 * count)
            if (example := source(warm_up)).finished
        }

    def __call__(self, random: Random) -> Iterator[Example]:
        for count, source in self._sources:
            for _ in range(count):
                example = source(random)
                if random.random() < 0.12:
                    example = augment.with_filler(example, self._speech[example.lang], random)
                    yield augment.respelt(example, random)
                    continue
                yield augment.respelt(example, random)
                cut = random.random() < _CUT_SHARE and augment.cut_short(example, random)
                # What someone says as a whole turn elsewhere ("yes", "at 7") is no cut.
                if cut and self._shape(cut) not in self._wholes:
                    yield augment.respelt(cut, random)

    def _shape(self, example: Example) -> str:
        """The words, with each whole value as its kind."""
        words = (
            f"<{part.kind}>"
            if part.kind and (example.finished or augment.unpunctuated(part.text) in self._values)
            else part.text
            for part in example.parts
        )
        return augment.unpunctuated("".join(words)).strip()

    def _borrow_values_and_questions(self) -> None:
        """The corpora and the dictionary know far more names and places than the speech does."""
        english, japanese = self._speech["en"], self._speech["ja"]
        random, names = Random(0), augment.dictionary_names()
        for field in ("surname", "given"):
            written = japanese.values[field]
            japanese.values[field] = written * (20_000 // len(written))
            japanese.values[field] += random.sample(names[field], 12_000)
            japanese.values[field] += random.sample(names["foreign"], 1_500)
        for example, _ in self._restaurants:
            for part in example.values:
                if part.kind == "name" and len(words := part.text.split()) == 2:
                    english.values["given"].append(words[0])
                    english.values["surname"].append(words[1])
        corpora = [*self._jmultiwoz, *self._massive["en"], *self._massive["ja"]]
        corpora += [example for example, _ in self._sgd]
        for lang, field, value in sorted(
            {(e.lang, p.field, p.text) for e in corpora for p in e.values if p.kind == "text"}
        ):
            if field in self._speech[lang].questions and "{" not in value:
                self._speech[lang].values[field].append(value)
        for example, prompt in self._sgd:
            answers = [part for part in example.values if part.answers]
            is_single = not re.search(r"[.?!,] | and | or |\{", example.question)
            if prompt == "request" and is_single and len(answers) == 1:
                questions = english.questions.get(answers[0].field)
                if questions and len(questions) < 120:
                    questions.append(example.question)

    def _aside(self, examples: list[Example], field: str | None = None) -> Source:
        return lambda random: self._questioner.aside(random.choice(examples), random, field)

    def _written(self, speech: Speech) -> Source:
        """A template that stands for more sentences is drawn more often."""
        pool = [
            template
            for template in speech.templates
            for _ in range(1 + ("{" in template.markup) + ("value}" in template.markup))
        ]

        def draw(random: Random) -> Example:
            template = random.choice(pool)
            field = speech.asked_field(template, random)
            example = speech.example(template, field, random)
            if "value" in template.markup or random.random() < 0.65:
                return self._questioner.in_either_language(example, field, random)
            return self._questioner.elsewhere(example, field, random)

        return draw

    def _bare(self, speech: Speech, random: Random) -> Example:
        """A value with no frame, or hardly any. Only the value tells a name from a temple."""
        chance = random.random()
        if chance < 0.5:
            field = speech.asked_field(_BARE, random)
        else:
            field = "name" if chance < 0.75 else random.choice(_NEVER_NAMES[speech.lang])
        example = speech.example(_BARE, field, random)
        if speech.lang == "ja" and random.random() < 0.5:
            ending = Part(random.choice(["です", "です", "で", "ですね", "でお願いします"]))
            example = replace(example, parts=(*example.parts, ending))
        if chance < 0.75:
            return example
        question = speech.question(random.choice(["name", NO_QUESTION]), random)
        return replace(example.asked(question), acts=acts("other", "inform"))

    def _restaurant_turn(self, random: Random) -> Example:
        example, asked = random.choice(self._restaurants)
        if not example.values:
            return self._questioner.aside(example, random)
        if asked and len(example.values) == 1 == len(example.parts) and len(example.text) < 6:
            # A bare number is what it is only because of the question.
            asked = [example.values[0].field]
        if not asked:
            return self._booking(example, random)
        field = random.choice(asked)
        return example.asked(self._speech["en"].question(field, random), field)

    def _booking(self, example: Example, random: Random) -> Example:
        speech = self._speech[example.lang]
        if random.random() < 0.35:
            example = augment.with_other_values(example, speech, random)
        fields = [part.field for part in example.values]
        if len(example.parts) > 2 or not fields:
            others = ["name", "date", "time", "people", "confirm", NO_QUESTION, NO_QUESTION]
            fields = fields * 3 + others
        field = random.choice(fields)
        return example.asked(speech.question(field, random), field)

    def _sgd_turn(self, example: Example, prompt: str, random: Random) -> Example:
        speech = self._speech["en"]
        if prompt == "confirm" and random.random() < 0.75:  # A form's are shorter.
            example = replace(example, question=speech.question("confirm", random))
        if not prompt:
            return self._questioner.aside(example, random)
        unasked = [part for part in example.values if part.kind == "text" and not part.answers]
        if unasked and random.random() < 0.5:
            return self._questioner.second_read(example, random)
        return example

    def _two_requests(self, lang: str, random: Random) -> Example:
        first, second = random.sample(self._massive[lang], 2)
        pause = random.choice([" ", " ", ", ", ". "] if lang == "en" else ["、", "。", " "])
        opening, *rest = (Part(random.choice(_JOINS[lang])), *second.parts)
        if not opening.text:
            opening, *rest = rest
        parts = (*first.parts, Part(pause), replace(opening, opens=True), *rest)
        return replace(first, parts=parts, acts=first.acts | second.acts | {"inform"})


_NEVER_NAMES = {
    "en": ["venue", "dish", "product", "grocery", "service", "symptom", "event", "genre"],
    "ja": [
        "venue",
        "destination",
        "origin",
        "dish",
        "grocery",
        "seat",
        "service",
        "genre",
        "event",
    ],
}


def _paused(speaker: str, question: str, text: str, seconds: float | None) -> Example:
    words = Part(" ".join(augment.unpunctuated(text).split()[-30:]), unlabelled=True)
    return Example("en", question, (words,), finished=seconds is None, requests_labelled=False)
