"""Which rules an utterance or event could call on, and which of them applies."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from dialogue_plugins.flows.context import TurnContext
from dialogue_plugins.flows.definition.schema import ANY, Rule


class Match(NamedTuple):
    rule: Rule
    values: dict[str, Any]


def first_match(
    context: TurnContext, rules: Iterable[Rule], values_for: Callable[[Rule], dict[str, Any]]
) -> Match | None:
    """The first rule whose conditions hold."""
    turn = context.turn
    for rule in rules:
        if (
            rule.lang not in (None, turn.lang)
            or (rule.after and context.previous not in rule.after)
            or any(turn.label(task) not in labels for task, labels in rule.labels.items())
        ):
            continue
        context.values = values = values_for(rule)
        if all(name in values for name in rule.slots) and context.meets(rule.when):
            return Match(rule, values)
    context.values = {}
    return None


def digressions(context: TurnContext, rules: list[Rule]) -> list[Rule]:
    """Those that may interrupt the open form. One that fits almost anything needs a question."""
    if not (form := context.form) or form.set_aside:
        return rules
    answering = context.label in context.settings.steering_intents
    return [
        rule
        for rule in rules
        if (rule.after and context.previous != form.name)
        or (
            not answering
            and rule.form != form.name
            and (context.is_question or (rule.intent and ANY not in rule.intent))
        )
    ]
