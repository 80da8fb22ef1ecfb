"""Choosing what answers a turn: an urgent rule, the open form, a pattern, or another rule."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from dialogue import Label, Response, Turn, fold
from dialogue_plugins.flows.definition.flow_set import FlowSet
from dialogue_plugins.flows.definition.schema import ANY, Rule
from dialogue_plugins.flows.forms import keywords
from dialogue_plugins.flows.forms.answers import Listener
from dialogue_plugins.flows.forms.filling import Filling, open_form, resume_form
from dialogue_plugins.flows.forms.slot_assignment import Heard
from dialogue_plugins.flows.reply_builder import ReplyBuilder
from dialogue_plugins.flows.state import Undecided

_CONTENDERS = 0.7
"""Two close intents are worth asking about only if they share this much of the confidence."""


class Match(NamedTuple):
    rule: Rule
    heard: Heard
    values: dict[str, Any]


async def answer(book: FlowSet, turn: Turn) -> Response | None:
    scene = ReplyBuilder(book, turn)
    undecided, scene.memory.undecided = scene.memory.undecided, None
    triggered = list(book.triggered(turn))
    patterned = _patterned(scene)
    filling = bool(scene.memory.forms) and not turn.event
    urgent = [rule for rule in patterned + triggered if rule.urgent]
    match = _first(scene, urgent if filling else urgent + patterned)

    if not match and undecided and not turn.event and scene.previous is not None:
        if response := await _decide(scene, undecided):
            return response
    elif not match and filling:
        by_pattern = _first(scene, patterned)
        match = by_pattern or _first(scene, _digressions(scene, triggered))
        if meaning := Listener(scene).interpret(rival=bool(match), certain=bool(by_pattern)):
            await Filling(scene).act_on(meaning)
            return scene.response()
    elif not match and _ask_which(scene):
        return scene.response()

    match = match or _first(scene, triggered)
    if not match:
        return None
    await _apply(scene, match)
    return scene.response()


def _patterned(scene: ReplyBuilder) -> list[Rule]:
    book, words = scene.book, scene.hearing.words
    found = (number for pattern, number in book.patterns if pattern.search(words))
    return [] if scene.turn.event else [book.rules[number] for number in dict.fromkeys(found)]


def _digressions(scene: ReplyBuilder, rules: list[Rule]) -> list[Rule]:
    """A rule that fits almost anything interrupts a form only for a question."""
    settings = scene.book.settings
    if scene.turn.label(settings.task) in settings.answer_intents:
        return []
    question = keywords.is_question(scene.hearing.words, scene.turn.text)
    return [
        rule
        for rule in rules
        if rule.form != scene.memory.forms[-1].name
        and (question or (rule.intent and ANY not in rule.intent))
    ]


def _first(scene: ReplyBuilder, rules: Iterable[Rule]) -> Match | None:
    turn = scene.turn
    for rule in rules:
        if (
            rule.lang not in (None, turn.lang)
            or (rule.after and scene.previous not in rule.after)
            or any(turn.label(task) not in labels for task, labels in rule.labels.items())
        ):
            continue
        match = _with_values(scene, rule)
        scene.values = match.values
        if all(name in match.values for name in rule.slots) and scene.holds(rule.when):
            return match
    return None


def _with_values(scene: ReplyBuilder, rule: Rule) -> Match:
    slots = scene.book.slots
    if event := scene.turn.event:
        return Match(rule, {}, {name: value for name, value in event.data.items() if name in slots})
    heard = scene.hearing.read(scene.book.wanted(rule))
    values = {
        name: [each.options[0] for each in founds]
        if slots[name].spec.many
        else founds[0].options[0]
        for name, founds in heard.items()
    }
    return Match(rule, heard, values)


async def _apply(scene: ReplyBuilder, match: Match) -> None:
    rule, heard, values = match
    if rule.urgent:
        scene.memory.forms.clear()
    scene.values, scene.heard, scene.memory.last = values, heard, rule.known_as
    # A form's values are remembered when it is finished, so that a cancelled one leaves nothing.
    fields = scene.book.forms[rule.form].fields if rule.form else {}
    scene.remember({name: value for name, value in values.items() if name not in fields})
    await scene.perform(rule)
    if rule.form:
        await open_form(scene, rule.form, values, heard)
    else:
        await resume_form(scene)


def _ask_which(scene: ReplyBuilder) -> bool:
    turn, settings = scene.turn, scene.book.settings
    best = turn.understanding.ranking.get(settings.task, [])[:2]
    if (
        len(best) < 2
        or best[0].confidence - best[1].confidence >= settings.close_margin
        or best[0].confidence + best[1].confidence < _CONTENDERS
    ):
        return False
    titles = []
    for label in best:
        supposed = ReplyBuilder(scene.book, _as_intent(scene.book, turn, label.name))
        match = _first(supposed, scene.book.triggered(supposed.turn))
        if not match or not match.rule.title:
            return False
        said = supposed.render(match.rule.title, literal=match.rule.literal)
        titles.append([said, *(variants[0] for variants in match.rule.title.values())])
    if titles[0][0] == titles[1][0]:
        return False
    scene.memory.undecided = Undecided(
        intents=[label.name for label in best],
        titles=titles,
        text=turn.text,
        tokens=turn.tokens,
        slots=turn.understanding.slots,
    )
    scene.say_phrase("which", first=titles[0][0], second=titles[1][0])
    return True


async def _decide(scene: ReplyBuilder, undecided: Undecided) -> Response | None:
    """Answer the earlier utterance as the intent that the user has now chosen, if they have."""
    book, turn, words = scene.book, scene.turn, scene.hearing.words
    place = keywords.chosen_place(words)
    core = keywords.chosen_words(words)
    verdict = keywords.verdict(words, proposal=False)
    titles = [[fold(title).text for title in each] for each in undecided.titles]
    named = [index for index, each in enumerate(titles) if core in each or words in each] or [
        index
        for index, each in enumerate(titles)
        if any(core in title for title in each) and len(core) > 1 and not verdict
    ]
    label = turn.label(book.settings.task)
    if place is None and len(named) == 1:
        place = named[0]
    elif place is None and verdict in ("no", "cancel"):
        scene.say_phrase("cancelled")
        return scene.response()
    elif place is None and label in undecided.intents and not turn.understanding.slots:
        place = undecided.intents.index(label or "")
    if place is None:
        return None
    understanding = turn.understanding.model_copy(update={"slots": undecided.slots})
    said = {"text": undecided.text, "tokens": undecided.tokens, "understanding": understanding}
    earlier = ReplyBuilder(
        book, _as_intent(book, turn.model_copy(update=said), undecided.intents[place])
    )
    earlier.memory.undecided = None
    if not (match := _first(earlier, book.triggered(earlier.turn))):
        return None
    await _apply(earlier, match)
    earlier.heard = None  # Its offsets are into the earlier text.
    return earlier.response()


def _as_intent(book: FlowSet, turn: Turn, intent: str) -> Turn:
    labels = turn.understanding.labels | {book.settings.task: Label(name=intent, confidence=1)}
    understanding = turn.understanding.model_copy(update={"in_scope": True, "labels": labels})
    return turn.model_copy(update={"understanding": understanding})
