"""What one round of training holds: each source's examples, said to many different questions."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from random import Random

from dialogue_models.reader.rebuild import augment, borrowing, english_corpora, japanese_corpora
from dialogue_models.reader.rebuild import request_corpora as requests
from dialogue_models.reader.rebuild.examples import ANY_ACT, Example, Part, read_rows
from dialogue_models.reader.rebuild.pauses import Pause, pauses
from dialogue_models.reader.rebuild.questioning import Questioner
from dialogue_models.reader.rebuild.speech import NO_QUESTION, Speech
from dialogue_models.reader.rebuild.written import PAUSES, Written

Source = Callable[[Random], Example]

_JOINS = {
    "en": ["and ", "and ", "and then ", "and also ", "also ", "then ", "oh and ", "plus ", ""],
    "ja": ["それと", "あと", "それから", "あと、", "それと、", "ついでに", "そして", "それで", ""],
}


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
        english, japanese = self._speech.values()
        everything = [e for e, _ in (*self._restaurants, *self._sgd)] + self._jmultiwoz + asdc
        everything += self._massive["en"] + self._massive["ja"]
        borrowing.borrow_names(english, japanese, everything)
        borrowing.borrow_questions(english, [e for e, prompt in self._sgd if prompt == "request"])
        for speech in self._speech.values():
            borrowing.borrow_values(speech, everything)

        prompted = [turn for turn in self._sgd if turn[1] in ("request", "confirm")]
        several = [example for example, _ in self._sgd if _has_like_values(example)]
        several_ja = [e for e in self._jmultiwoz if _has_like_values(e) and len(e.text) < 60]
        for_one_value = self._questioner.for_one_value
        bookings = [example for example in self._jmultiwoz if example.acts == {"inform"}]
        polar = [example for example in asdc if example.acts != ANY_ACT and len(example.text) > 3]
        remarks = [example for example in asdc if example.acts == ANY_ACT and len(example.text) > 6]
        steering = [example for example in clinc if "other" not in example.acts]
        consultations = read_rows(data, "primock57", "en")
        spoken = [_paused(pause) for row in consultations for pause in pauses(row)]
        # Each source's examples in a round, and the share of them that is also given cut short.
        self._sources: list[tuple[int, float, Source]] = [
            (380, 0.6, self._restaurant_turn),
            (280, 0.1, lambda random: self._sgd_turn(*random.choice(prompted), random)),
            (120, 0.1, lambda random: self._sgd_turn(*random.choice(self._sgd), random)),
            (260, 0.02, lambda random: for_one_value(random.choice(several), random)),
            (60, 0.02, lambda random: for_one_value(random.choice(several_ja), random)),
            (60, 0.1, lambda random: self._booking(random.choice(bookings), random)),
            (80, 0.1, self._aside(self._jmultiwoz)),
            (110, 0.6, lambda random: random.choice(polar)),
            (170, 0.9, lambda random: random.choice(asdc)),
            (40, 0.2, self._aside(remarks, "name")),
            (50, 0.15, self._aside(clinc)),
            (20, 0.1, self._aside(steering, "confirm")),
            (80, 0.3, lambda random: random.choice(spoken)),
        ]
        for lang, speech in self._speech.items():
            written = Written(speech, self._questioner)
            self._sources += [
                (760, 0.14, written.single),
                (260, 0.12, written.bare),
                (90, 0.05, written.pair),
                (45, 0.1, written.account),
                (70, 0.05, written.after_confirming),
                (50, 0.1, written.several_answers),
                (130, 0.12, self._aside(self._massive[lang])),
                (45, 0.12, self._aside(list(requests.small_talk(data, lang)))),
                (40, 0.05, partial(self._two_requests, lang)),
            ]
        self._values = {
            augment.unpunctuated(value)
            for speech in self._speech.values()
            for field in speech.typed
            for value in speech.values[field]
        }
        warm_up = Random(0)
        self._wholes = {
            _shape(example)
            for count, _, source in self._sources
            for _ in range(15 * count)
            if (example := source(warm_up)).finished
        }

    def __call__(self, random: Random) -> Iterator[Example]:
        for count, cut_share, source in self._sources:
            for _ in range(count):
                example = source(random)
                speech = self._speech[example.lang]
                if random.random() < cut_share and (cut := self._cut(example, random)):
                    yield augment.respelt(cut, random)
                if random.random() < 0.1:
                    example = augment.with_filler(example, speech, random)
                yield augment.respelt(example, random)

    def _cut(self, example: Example, random: Random) -> Example | None:
        """What someone says elsewhere as a whole turn ("yes", "at 7") is no cut."""
        speech = self._speech[example.lang]
        cut = augment.cut_short(example, self._values, random)
        if cut is None or _shape(cut) in self._wholes:
            return None
        if random.random() < 0.08:
            filler = PAUSES[example.lang][0] + speech.value("filler", random)
            return replace(cut, parts=(*cut.parts, Part(filler)))
        return augment.with_filler(cut, speech, random) if random.random() < 0.1 else cut

    def _aside(self, examples: list[Example], field: str | None = None) -> Source:
        return lambda random: self._questioner.aside(random.choice(examples), random, field)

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
        if prompt == "request" and len(example.values) > 1 and random.random() < 0.85:
            return self._questioner.for_one_value(example, random)  # A form asks for one thing.
        unasked = [part for part in example.values if part.kind == "text" and not part.answers]
        if unasked and random.random() < 0.5:
            return self._questioner.second_read(example, random)
        return example

    def _two_requests(self, lang: str, random: Random) -> Example:
        first, second = random.sample(self._massive[lang], 2)
        pause = random.choice(PAUSES[lang])
        opening, *rest = (Part(random.choice(_JOINS[lang])), *second.parts)
        if not opening.text:
            opening, *rest = rest
        parts = (*first.parts, Part(pause), replace(opening, opens=True), *rest)
        return replace(first, parts=parts, acts=first.acts | second.acts | {"inform"})


def _has_like_values(example: Example) -> bool:
    """Such as where from and where to, which only the question tells apart."""
    fields = {(part.kind, part.field) for part in example.values}
    return len(fields) > len({kind for kind, _ in fields})


def _shape(example: Example) -> str:
    """The words, with each value as its kind."""
    words = (f"<{p.kind}>" if p.kind not in (None, "text") else p.text for p in example.parts)
    return augment.unpunctuated("".join(words)).strip()


def _paused(pause: Pause) -> Example:
    words = Part(" ".join(augment.unpunctuated(pause.text).split()[-30:]), unlabelled=True)
    finished = pause.seconds is None
    return Example("en", pause.question, (words,), finished=finished, requests_labelled=False)
