"""Which of a few options the user means: by its place, its number or its title."""

from collections.abc import Sequence
from itertools import pairwise

from dialogue import fold
from dialogue_plugins.flows.context import TurnContext
from dialogue_plugins.flows.definition.schema import Rule
from dialogue_plugins.flows.interpretation.meaning import Meaning
from dialogue_plugins.flows.interpretation.utterance import Utterance, content_words
from dialogue_plugins.flows.state import Offer

_PLACES = {"first": 0, "second": 1, "third": 2, "last": -1}


def by_place(utterance: Utterance, count: int, *, numbers: bool) -> int | None:
    """0 for "the first one", and with `numbers` for "1" too."""
    words, text = utterance.context.flows.words, utterance.context.words
    if len(text) > 60:
        return None
    for name, place in _PLACES.items():
        rest, times = words[name].subn(" ", text)
        if times and words.only("picking", rest) and place < count:
            return place % count
    for found in utterance.scanned if numbers else ():
        number = found.options[0] if found.kind == "number" and found.options else None
        rest = utterance.beside([found]).replace("番目", "").replace("番", "")
        if isinstance(number, int) and 1 <= number <= count and words.only("picking", rest):
            return number - 1
    return None


def by_title(utterance: Utterance, titles: Sequence[Sequence[str]], *, exact: bool) -> int | None:
    """The one option that has the utterance as a title, or else most of its letter pairs."""
    text = utterance.context.words
    folded = [[fold(title).text for title in each] for each in titles]
    named = [place for place, each in enumerate(folded) if text in each]
    if named or exact:
        return named[0] if len(named) == 1 else None
    said = _pairs(utterance.context.flows.words["picking"].sub(" ", text))
    shared = [max(len(said & _pairs(title)) for title in each) for each in folded]
    best, second = sorted([*shared, 0], reverse=True)[:2]
    is_clear = best > 0 and best >= 0.6 * len(said) and best >= 1.5 * second
    return shared.index(best) if is_clear else None


def names_another_form(context: TurnContext, name: str) -> bool:
    """Whether the utterance is more like another form's name and titles than this one's."""
    said, flows = content_words(context.words), context.flows
    shared = {
        form: len(said & title_words(form, [rule for rule in flows.rules if rule.form == form]))
        for form in flows.forms
    }
    return max(shared.values()) > shared[name]


def title_words(name: str, rules: list[Rule]) -> set[str]:
    """What a user may call a form or a rule: its name, and its rules' titles."""
    titles = [variants[0] for rule in rules for variants in (rule.title or {}).values()]
    return content_words(fold(" ".join([name, *titles])).text)


def _pairs(text: str) -> set[tuple[str, str]]:
    return {pair for word in text.split() for pair in pairwise(word)}


def from_offer(utterance: Utterance, offer: Offer, *, payload: bool) -> Meaning | None:
    """The pick or the refusal, or None if the user has moved on."""
    context, intents = utterance.context, offer.intents
    label, understanding = context.label, context.turn.understanding
    if payload:
        return Meaning(pick=intents.index(label)) if label in intents else None
    place = by_title(utterance, offer.titles, exact=True)
    place = by_place(utterance, len(intents), numbers=True) if place is None else place
    if place is not None:
        return Meaning(pick=place)
    if context.flows.words["refusal"].fullmatch(context.words):
        return Meaning(act="no")
    if not (act := utterance.plain_act or utterance.act_of_intent):
        # In the user's own words: like a title, or else as the understander now ranks them.
        another_entry = label in context.flows.entries and label not in intents
        place = None if another_entry else by_title(utterance, offer.titles, exact=False)
        likely = [label] if label else understanding.candidates
        offered = [intent for intent in likely if intent in intents]
        if place is None and offered == likely[:1] != [] and not understanding.slots:
            place = intents.index(offered[0])
        if place is not None or likely or not context.turn.expects:
            return None if place is None else Meaning(pick=place)
        act = utterance.act(context.turn.expects.question)
    if act == "yes" and len(intents) == 1:
        return Meaning(pick=0)
    if act in ("yes", "repeat", "wait"):
        return Meaning(act="repeat")
    return Meaning(act="no") if act in ("no", "cancel") else None
