"""Asking which of a few intents was meant, and going back to the utterance once the user says."""

from dialogue import Expectation, Option
from dialogue_plugins.flows.context import TurnContext
from dialogue_plugins.flows.reply_builder import ReplyBuilder
from dialogue_plugins.flows.rules import first_match
from dialogue_plugins.flows.state import Offer, Values

_MOST_OFFERED = 3
_CONTENDERS = 0.7
"""Two close intents are worth asking about only if they share this much of the confidence."""


def make_offer(reply: ReplyBuilder, values: Values) -> bool:
    """Offer the understander's candidates, or two intents that it can't tell apart."""
    turn = reply.turn
    candidates = [] if turn.understanding.in_scope else turn.understanding.candidates
    close = [] if candidates else _close_intents(reply)
    offered: dict[str, tuple[str, list[str]]] = {}
    for intent in candidates or close:
        if titles := _titles(reply, intent, values):
            offered.setdefault(titles[0], (intent, titles))
    if not offered or len(offered) < len(close):
        return False
    intents, every_title = zip(*list(offered.values())[:_MOST_OFFERED], strict=True)
    reply.own.undecided = offer = Offer(
        intents=list(intents),
        titles=list(every_title),
        text=turn.text,
        tokens=turn.tokens,
        slots=turn.understanding.slots,
    )
    ask_which(reply, offer)
    return True


def ask_which(reply: ReplyBuilder, offer: Offer) -> None:
    titles = [each[0] for each in offer.titles]
    options = [
        Option(title=title, payload=f"/{intent}")
        for intent, title in zip(offer.intents, titles, strict=True)
    ]
    question = reply.phrase("which" if len(titles) == 2 else "offer", *titles)
    reply.ask(Expectation(question=question, type="choice", options=options, hints=titles))
    reply.outcome, reply.own.last = "offered", ""


def _close_intents(context: TurnContext) -> list[str]:
    best = context.turn.understanding.ranking.get(context.settings.task, [])[:2]
    if (
        len(best) < 2
        or best[0].confidence - best[1].confidence >= context.settings.close_margin
        or best[0].confidence + best[1].confidence < _CONTENDERS
        # For a table's entries, the understander has already chosen between answer and offer.
        or best[0].name in context.flows.entries
    ):
        return []
    return [label.name for label in best]


def _titles(reply: ReplyBuilder, intent: str, values: Values) -> list[str]:
    """Of the rule that the intent would call on: as it is said now, then in every language."""
    supposed = TurnContext(reply.flows, reply.turn)
    supposed.suppose(intent)
    match = first_match(supposed, reply.flows.triggered(supposed.turn), lambda rule: values)
    if not match or not match.rule.title:
        return []
    said = supposed.render(match.rule.title, literal=match.rule.literal)
    return [said, *(variants[0] for variants in match.rule.title.values())]
