"""What templates and expressions can read besides the slots. Each is worked out only if read."""

from collections.abc import Callable
from datetime import datetime
from typing import TYPE_CHECKING, Any

from dialogue_plugins.flows.definition.schema import STATE_KEY
from dialogue_plugins.flows.templates import Confidences, State

if TYPE_CHECKING:
    from dialogue_plugins.flows.context import TurnContext


def _confidences(context: "TurnContext") -> Confidences:
    ranking = context.turn.understanding.ranking.get(context.settings.task, ())
    return Confidences({label.name: label.confidence for label in ranking})


def _labels(context: "TurnContext") -> State:
    return State({task: label.name for task, label in context.turn.understanding.labels.items()})


def _timers(context: "TurnContext") -> list[dict[str, Any]]:
    pending = {timer.name: timer for timer in context.turn.timers} | context.timers
    return [
        {
            "name": timer.name,
            "event": timer.event.name,
            "data": timer.event.data,
            "remaining": max(round(timer.due - context.turn.now), 0),
        }
        for timer in sorted(filter(None, pending.values()), key=lambda timer: timer.due)
        if timer.name != STATE_KEY
    ]


def _handed_over(context: "TurnContext") -> datetime | None:
    since = context.own.handed_over
    return datetime.fromtimestamp(since, context.local_now.tzinfo) if since else None


VARIABLES: dict[str, Callable[["TurnContext"], Any]] = {
    "slots": lambda context: State(context.slots()),
    "state": lambda context: State(context.state),
    "result": lambda context: context.result,
    "text": lambda context: context.turn.text,
    "lang": lambda context: context.turn.lang,
    "label": lambda context: context.best and context.best.name,
    "labels": _labels,
    "confidence": lambda context: context.best.confidence if context.best else 0,
    "confidences": _confidences,
    "in_scope": lambda context: context.turn.understanding.in_scope,
    "metadata": lambda context: State(context.turn.metadata),
    "event": lambda context: State(context.turn.event.data if context.turn.event else {}),
    "now": lambda context: context.local_now,
    "today": lambda context: context.now.date().isoformat(),
    "form": lambda context: context.form and context.form.name,
    "handed_over": _handed_over,
    "timers": _timers,
}
