"""One utterance, with what the reader and the value parsers make of it, on demand."""

import functools
import re
from collections.abc import Iterable, Mapping
from datetime import datetime
from functools import cached_property
from itertools import chain
from typing import TYPE_CHECKING

from dialogue import fold
from dialogue.text import KANJI, Folded
from dialogue_plugins.entities.english import SMALL_WORDS
from dialogue_plugins.entities.found import Found
from dialogue_plugins.entities.scan import scan
from dialogue_plugins.flows.context import TurnContext
from dialogue_plugins.flows.definition.slot_types import SlotType

if TYPE_CHECKING:
    from dialogue_models.reader.model import Reader, Reading, Span

_READ_LANGUAGES = ("ja", "en")
_PLAIN_ACTS = ("yes", "no", "cancel", "repeat", "back")
_FEWEST_TOKENS_OF_TWO_REQUESTS = 7
_MOST_READINGS = 6
_LEAST_SPAN = 0.4
SURE_INTENT = 0.7
_LEAST = {"yes": 0.8, "cancel": 0.6, "human": 0.6}
"""What the reader's confidence must be in an act that can't be taken back."""
_CONTENT = re.compile(f"[a-z]{{3,}}|[ァ-ヺー]{{2,}}|[{KANJI}]+")
_SMALL_WORDS = frozenset(SMALL_WORDS.replace("'", "").split("|"))
_SMALL_CLASSES = ("replacement", "picking", "follow_up", "correction", "amendment")


def content_words(folded: str) -> set[str]:
    """Roughly, the nouns and verbs."""
    return set(_CONTENT.findall(folded)) - _SMALL_WORDS


@functools.cache
def _reader() -> "Reader":
    from dialogue_models.reader.model import load_reader

    return load_reader()


def reader_is_loaded() -> bool:
    return bool(_reader.cache_info().currsize)


class Utterance:
    def __init__(self, context: TurnContext, earlier: datetime | None = None) -> None:
        """`earlier` is what "the day after" counts from."""
        self.context = context
        self.text = context.turn.text
        self.earlier = earlier
        self.readable = context.turn.lang.partition("-")[0] in _READ_LANGUAGES
        self.parsed: dict[tuple[SlotType, int, int, str], Found] = {}
        self._readings: dict[str, Reading] = {}

    def read(self, question: str = "") -> "Reading":
        if question not in self._readings:
            self._readings[question] = _reader().read(question, self.text)
        return self._readings[question]

    def spans(self, question: str) -> list["Span"]:
        """Those that the reader is sure enough of. A turn has only so many readings to spend."""
        spent = question not in self._readings and len(self._readings) >= _MOST_READINGS
        spans = self.read(question).spans if self.readable and not spent else []
        return [span for span in spans if span.confidence >= _LEAST_SPAN]

    @property
    def requests(self) -> list[tuple[int, int]]:
        long_enough = len(self.context.turn.tokens) >= _FEWEST_TOKENS_OF_TWO_REQUESTS
        return self.read().requests if self.readable and long_enough else []

    @cached_property
    def folded(self) -> Folded:
        return fold(self.text, punctuation=True)

    @cached_property
    def scanned(self) -> list[Found]:
        return scan(self.folded, self.context.now, self.earlier)

    def beside(self, *values: Iterable[Found]) -> str:
        """The folded text without these values."""
        rest = list(self.text)
        for found in chain(*values):
            rest[found.start : found.end] = " " * (found.end - found.start)
        return fold("".join(rest)).text

    def content_beside(self, values: Mapping[str, list[Found]]) -> set[str]:
        """What it speaks of, apart from these slots and any values."""
        flows, rest = self.context.flows, self.beside(self.scanned, *values.values())
        small = [flows.slots[name].named for name in values]
        for pattern in small + [flows.words[name] for name in _SMALL_CLASSES]:
            rest = pattern.sub(" ", rest)
        return content_words(rest)

    @property
    def starts_with_yes(self) -> bool:
        context = self.context
        doubting = context.has("correction") or context.has("hesitation")
        return bool(context.flows.words["yes"].match(context.words)) and not doubting

    @property
    def yes_and_the_rest(self) -> list[tuple[int, int]]:
        """The spans of an opening yes and of what follows it."""
        folded = fold(self.text)
        yes = self.starts_with_yes and self.context.flows.words["yes"].match(folded.text)
        end = folded.ends[yes.end() - 1] if yes else len(self.text)
        return [(0, end), (end, len(self.text))] if end < len(self.text) else []

    def names_someone(self, start: int, end: int) -> bool:
        """False for 清水寺です in small talk, which a tagger can't tell from 山田です."""
        history = self.context.turn.history
        if not (self.readable and history) or self.context.spoke_last:
            return True
        spans = self.spans(history[-1].bot)
        return any(s.kind == "name" and s.start < end and start < s.end for s in spans)

    def insists_on_a_person(self, question: str) -> bool:
        """Whether the reader is sure enough of that to overrule the classifier."""
        wanted = self.context.flows.listens_for_a_person and self.readable
        return wanted and self.read(question).acts["human"] >= 0.9

    @property
    def intent_is_sure(self) -> bool:
        best = self.context.best
        return bool(self.context.label and best and best.confidence >= SURE_INTENT)

    @property
    def is_request(self) -> bool:
        """Whether the classifier is sure of an intent that isn't an answer to a question."""
        steering = self.context.settings.steering_intents
        return self.intent_is_sure and self.context.label not in steering

    @cached_property
    def plain_act(self) -> str | None:
        """The act of an utterance that is nothing but "yes", "cancel" or the like."""
        context = self.context
        for act in _PLAIN_ACTS if len(context.words) < 60 else ():
            if context.flows.words[act].fullmatch(context.words):
                return act
        return next((act for act in ("yes", "no") if self.text == context.phrase(act)), None)

    @property
    def act_of_intent(self) -> str | None:
        settings, label = self.context.settings, self.context.label
        intents = {
            "cancel": settings.cancel_intents,
            "yes": settings.yes_intents,
            "no": settings.no_intents,
        }
        return next((act for act in intents if self.intent_is_sure and label in intents[act]), None)

    def act(self, question: str) -> str:
        """What the utterance does, as an answer to this question. "other" if that's unsure."""
        if self.plain_act:
            return self.plain_act
        if not self.readable:
            return self.act_of_intent or ("question" if self.context.is_question else "inform")
        reading = self.read(question)
        # The classifier never saw the question, so it can only second the reader.
        seconded = self.act_of_intent
        if "yes" in (seconded, reading.act) and self.context.has("hesitation"):
            return "wait"
        if seconded and reading.acts[seconded] >= _LEAST.get(seconded, 0.5) - 0.1:  # type: ignore[index]
            return seconded
        is_sure = reading.confidence >= _LEAST.get(reading.act, 0.35)
        return reading.act if is_sure and reading.act != "acknowledge" else "other"
