"""Values that an utterance takes from earlier turns: "and the day after?", "remove it"."""

from datetime import datetime, time

from dialogue import Understanding
from dialogue_plugins.flows.context import TurnContext
from dialogue_plugins.flows.definition.schema import Rule
from dialogue_plugins.flows.definition.slot_types import MEASURES
from dialogue_plugins.flows.forms.questions import field_question
from dialogue_plugins.flows.interpretation.claims import FormView
from dialogue_plugins.flows.interpretation.slot_values import SlotValues, slot_values
from dialogue_plugins.flows.interpretation.utterance import Utterance
from dialogue_plugins.flows.state import LOOK_BACK, Values, fingerprint

_LONGEST_EARLIER = 200


def moment_of(context: TurnContext, values: Values) -> datetime | None:
    """The day and time that a form or the topic holds."""
    slots = context.flows.slots
    by_kind = {slots[n].kind: v for n, v in values.items() if n in slots and isinstance(v, str)}
    if not by_kind.keys() & {"date", "time"}:
        return None
    try:
        day = datetime.fromisoformat(by_kind["date"]) if "date" in by_kind else context.now
        clock = time.fromisoformat(by_kind["time"]) if "time" in by_kind else context.now.time()
    except ValueError:  # An event or an action can put anything in a slot.
        return None
    return datetime.combine(day, clock, context.now.tzinfo)


def follow_up(context: TurnContext) -> SlotValues:
    """The new values, if the utterance only asks the previous request again with them."""
    flows = context.flows
    rules = flows.named.get(context.previous or "", []) if context.previous else []
    rules = [rule for rule in rules if not (rule.form or rule.event or rule.urgent or rule.after)]
    if not rules or len(context.words) > 60:
        return {}
    wanted = list(dict.fromkeys(slot for rule in rules for slot in flows.wanted(rule)))
    utterance = Utterance(context, moment_of(context, context.own.topic) or context.now)
    values = {n: f for n, f in slot_values(utterance, wanted).items() if f[0].options}
    rest = utterance.beside(*values.values())
    # A bare value may be a slip or a correction, which mustn't run an action a second time.
    marked = rest or context.is_question or not any(rule.acts for rule in rules)
    return values if marked and flows.words.only("follow_up", rest) else {}


def from_topic(utterance: Utterance, rule: Rule, values: SlotValues) -> Values:
    """What the rule lacks, where the utterance points back at the latest values."""
    context = utterance.context
    flows, own = context.flows, context.own
    if not own.topic:
        return {}
    form = flows.forms[rule.form] if rule.form else None
    pronoun = flows.words["pronoun"]
    if form and form.confirm and rule.form == own.topic_of and context.has("amendment"):
        kinds = None
    elif context.has("pronoun") or (
        context.is_question
        and rule.known_as != own.topic_of
        and not (form or rule.set or rule.timer)
    ):
        kinds = ("text", "choice")
    else:
        return {}
    for name, founds in list(values.items()):  # A tagger may take "it" for the item.
        if pronoun.fullmatch(f"- {founds[0].options[0] if founds[0].options else ''}".lower(), 2):
            del values[name]
    return {
        slot.name: own.topic[slot.name]
        for slot in flows.wanted(rule)
        if slot.name in own.topic
        and slot.name not in values
        and (kinds is None or (slot.kind in kinds and not (form and slot.is_name)))
    }


def said_earlier(context: TurnContext, name: str, known: set[str]) -> Values:
    """The form's missing values, where recent turns gave them and its confirmation shows them."""
    flows, turn, form = context.flows, context.turn, context.flows.forms[name]
    sources = [source for key, source in form.templates() if key.startswith("confirm")]
    shown = {name for source in sources for name in flows.templates.names(source).read}
    missing = [flows.slots[field] for field in form.fields if field in shown - known]
    since = max(context.own.closed, turn.now - context.settings.idle_timeout)
    view = FormView("", None, {}, lambda field: field_question(context, name, field))
    values: Values = {}
    for exchange in reversed(turn.history[-LOOK_BACK:]):
        if not missing or exchange.at <= since or context.form:
            break
        said = {"text": exchange.user, "now": exchange.at, "tokens": []}
        then = turn.model_copy(update=said | {"understanding": Understanding()})
        earlier = Utterance(TurnContext(flows, then))
        if not 0 < len(exchange.user) <= _LONGEST_EARLIER or earlier.act("") != "inform":
            continue
        # The day in "what's the weather tomorrow" was for that request, but a name is a name.
        was_request = fingerprint(exchange.user) in context.own.requests
        wanted = [slot for slot in missing if slot.kind not in MEASURES or not was_request]
        for field, founds in slot_values(earlier, wanted, view).items():
            if len(founds) == len(founds[0].options) == 1 and not flows.slots[field].spec.many:
                values[field] = founds[0].options[0]
        missing = [slot for slot in missing if slot.name not in values]
    return values
