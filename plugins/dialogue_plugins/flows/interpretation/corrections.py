"""Correcting the request that has just been answered: "no, I meant 10 minutes"."""

from dialogue_plugins.flows.context import TurnContext
from dialogue_plugins.flows.definition.schema import Effects, Rule
from dialogue_plugins.flows.interpretation.form_answer import Answer, FormAnswer
from dialogue_plugins.flows.interpretation.meaning import Meaning
from dialogue_plugins.flows.interpretation.picks import title_words
from dialogue_plugins.flows.interpretation.references import moment_of
from dialogue_plugins.flows.interpretation.slot_values import SlotValues, slot_values
from dialogue_plugins.flows.interpretation.utterance import Utterance
from dialogue_plugins.flows.state import OpenForm


def may_correct(context: TurnContext) -> bool:
    """Whether the last reply set the topic, and this utterance has a sign of taking it back."""
    own = context.own
    just_now = own.topic_of and context.spoke_last and own.replies == own.topic_reply + 1
    return bool(just_now and not context.form) and context.corrects(context.words)


def correction(context: TurnContext) -> Answer | None:
    """The new values, if the utterance says nothing else and what was done can be taken back."""
    if not may_correct(context) or context.has("another"):
        return None
    flows, name, topic = context.flows, context.own.topic_of, context.own.topic
    form = flows.forms.get(name)
    rules = [r for r in flows.rules if r.form == name] if form else flows.named.get(name, [])
    done: list[Effects] = [form] if form else list(rules)
    if any(effects.action or effects.set or effects.form for effects in done):
        return None
    utterance = Utterance(context, moment_of(context, topic))
    if utterance.is_request and not any(context.label in rule.intent for rule in rules):
        return None
    if form:
        held = {field: value for field, value in topic.items() if field in form.fields}
        asked = next(iter(form.fields)) if len(form.fields) == 1 else None
        values = FormAnswer(utterance, OpenForm(name=name, values=held, asked=asked)).values()
    else:
        wanted = dict.fromkeys(slot for rule in rules for slot in flows.wanted(rule))
        values = slot_values(utterance, list(wanted))
    if not values or not all(founds[0].options for founds in values.values()):
        return None
    if _says_more(utterance, values, name, rules):
        return None
    return Meaning(corrects=True, implied=topic), values


def _says_more(utterance: Utterance, values: SlotValues, name: str, rules: list[Rule]) -> bool:
    """It may name the request, but "sorry, set a timer for 10 minutes" is a new one."""
    context = utterance.context
    rest = utterance.content_beside(values)
    if context.corrects(context.flows.words["apology"].sub("", context.words)):
        rest -= title_words(name, rules)
    return bool(rest)
