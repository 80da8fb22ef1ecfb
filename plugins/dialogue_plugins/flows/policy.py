"""Choosing what answers a turn: an urgent rule, the bot's open question, or another rule."""

from collections import defaultdict

from pydantic import JsonValue

from dialogue import Expectation
from dialogue_plugins.flows import offers
from dialogue_plugins.flows.context import TurnContext
from dialogue_plugins.flows.definition.schema import Rule
from dialogue_plugins.flows.forms import filling
from dialogue_plugins.flows.forms.filling import MOST_MISSES, Filling, Readings
from dialogue_plugins.flows.interpretation.interpret import interpret
from dialogue_plugins.flows.interpretation.meaning import Meaning
from dialogue_plugins.flows.reply_builder import ReplyBuilder, yes_and_no
from dialogue_plugins.flows.rules import digressions, first_match
from dialogue_plugins.flows.state import LOOK_BACK, Offer, Values, fingerprint


async def answer_utterance(reply: ReplyBuilder, meaning: Meaning) -> bool:
    """False if flows has nothing to say."""
    own, readings = reply.own, _readings(reply, meaning)
    offer, own.undecided = own.undecided if reply.spoke_last else None, None
    late, own.late = own.late, ""
    by_pattern = [] if meaning.payload else reply.patterned
    triggered = reply.flows.triggered(reply.turn)
    if meaning.verdicts and meaning.premises == reply.premises:
        reply.verdicts = meaning.verdicts

    if await _apply_first(reply, [r for r in by_pattern + triggered if r.urgent], readings):
        return True
    if own.handed_over:
        return True
    if own.pending:
        await filling.report_late_results(reply)
        reply.verdicts = {}  # A result changes the state.
        if reply.text and (meaning.too_late or reply.expects):
            return True
    if offer and (meaning.pick is not None or meaning.act in ("no", "repeat")):
        return await _settle_offer(reply, offer, meaning)
    if meaning.for_form and reply.form:
        await Filling(reply).answer(meaning, readings)
    elif meaning.corrects:
        return await _correct(reply, readings)
    elif meaning.too_late:
        reply.say(reply.phrase("pending") if own.pending else late or reply.phrase("lapsed"))
        reply.outcome = "abandoned" if own.lapsed and not (own.pending or late) else "answered"
    elif meaning.act == "cancel":
        reply.say_phrase("cancelled")
        own.last = ""
        _after_digression(reply)
    elif meaning.act == "human" and reply.settings.hand_over:
        reply.hand_over()
    elif meaning.act == "repeat" and reply.turn.history:
        _repeat(reply)
    else:
        again = reply.flows.named.get(reply.previous or "", []) if meaning.follow_up else []
        return (
            await _apply_first(reply, again + by_pattern, readings)
            or offers.make_offer(reply, _values(readings))
            or await _apply_first(reply, digressions(reply, triggered), readings)
            or _hand_over_after_misses(reply)
            or bool(reply.text)
        )
    return True


async def answer_event(reply: ReplyBuilder, name: str, data: Values) -> bool:
    """False if flows has nothing to say."""
    own, slots = reply.own, reply.flows.slots
    if name == filling.PENDING_EVENT:
        await filling.report_late_results(reply)
        own.late = own.late if reply.expects else reply.text or own.late
        return True
    if name == "silence" and own.handed_over:
        return True
    if handed_back := name == "hand_back" and own.handed_over is not None:
        reply.hand_over(False, quietly=True)
    readings = {key: [value] for key, value in data.items() if key in slots}
    if await _apply_first(reply, reply.flows.triggered(reply.turn), readings):
        return True
    if handed_back:
        reply.say_phrase("hand_back")
    elif name == "silence" and data.get("last"):
        reply.drop_questions()
        reply.say_phrase("goodbye")
    elif name == "silence" and not own.pending:
        reply.say_phrase("silence")
        if reply.form and not own.undecided:
            filling.remind(reply, aloud=True)
        elif reply.turn.expects and not own.lapsed:
            reply.ask(reply.turn.expects)
    return bool(reply.text)


def _readings(context: TurnContext, meaning: Meaning) -> dict[str, list[JsonValue]]:
    slots = context.flows.slots
    readings = {name: [value] for name, value in meaning.implied.items() if name in slots}
    lists: dict[str, list[JsonValue]] = defaultdict(list)
    for slot in reversed(context.turn.understanding.slots):
        value = slot.text if slot.value is None else slot.value
        if slot.name in slots and slots[slot.name].spec.many:
            lists[slot.name].insert(0, value)
            readings[slot.name] = [lists[slot.name]]
        elif slot.name in slots:
            readings[slot.name] = slot.options or [value]
    return readings


def _values(readings: Readings) -> Values:
    """A rule can't ask which reading was meant, and takes the likeliest."""
    return {name: options[0] for name, options in readings.items()}


async def _correct(reply: ReplyBuilder, readings: Readings) -> bool:
    """Answer the previous request again, in place of the timer that it may have set."""
    name, timer = reply.own.topic_of, reply.own.timer
    if name not in reply.flows.forms:
        return await _apply_first(reply, reply.flows.named[name], readings, replaces=timer)
    await filling.open_form(reply, name, readings, replaces=timer)
    return True


async def _apply_first(
    reply: ReplyBuilder, rules: list[Rule], readings: Readings, replaces: str = ""
) -> bool:
    values = _values(readings)
    if not (match := first_match(reply, rules, lambda rule: values)):
        return False
    rule, flows, own = match.rule, reply.flows, reply.own
    asks = rule.known_as in flows.followers
    drops = rule.urgent and not rule.keep_form
    if drops:
        reply.drop_questions()
    waiting = reply.turn.event and reply.spoke_last and (own.last or own.lapsed or own.undecided)
    if rule.form or asks or drops or not waiting:
        reply.in_passing = bool(reply.turn.event and reply.form and not (rule.form or asks))
        own.last, own.misses = rule.known_as, 0
    # A form's values are remembered when it is finished, so that a cancelled one leaves nothing.
    fields = flows.forms[rule.form].fields if rule.form else {}
    reply.remember({name: value for name, value in values.items() if name not in fields})
    reply.perform(rule, await reply.run(rule.action) if rule.action else None, replaces)
    if rule.form:
        start = reply.evaluate(rule.values) if rule.values else None
        known = {name: [value] for name, value in dict(start or {}).items()}
        # "I want to change my booking" has yet to say how.
        changing = reply.has("amendment") and not reply.turn.understanding.slots
        await filling.open_form(reply, rule.form, known | dict(readings), changing=changing)
    else:
        _note_reply(reply, rule, values)
    return True


def _note_reply(reply: ReplyBuilder, rule: Rule, values: Values) -> None:
    """Keep what a rule's reply was about, and say what it waits for."""
    flows, own = reply.flows, reply.own
    if [each.bot for each in reply.turn.history[-1:]] == [reply.text] and reply.turn.expects:
        # A rule that says the last reply again leaves that reply's question standing.
        own.last, reply.expects = reply.previous or "", reply.turn.expects
        return
    if flows.forms and reply.turn.text and reply.label not in reply.settings.steering_intents:
        own.requests = [*own.requests, fingerprint(reply.turn.text)][-LOOK_BACK:]
    if values and not reply.turn.event:
        reply.set_topic(rule.known_as, values)
    if flows.asks_yes_or_no(rule.known_as):
        options = yes_and_no(reply)
        reply.expects = Expectation(question=reply.text, type="confirmation", options=options)
    elif reply.text.endswith(("?", "？")) and not reply.form and not reply.in_passing:
        reply.expects = Expectation(question=reply.text)
    _after_digression(reply)


def _after_digression(reply: ReplyBuilder) -> None:
    """The form's question follows the first reply about something else, and no more."""
    if not (form := reply.form):
        return
    if reply.turn.event:
        first = form.standing and all(each.user for each in reply.turn.history[-1:])
        if first and reply.text and not reply.expects:
            filling.remind(reply, aloud=True)
        form.standing &= not (reply.expects and reply.expects.form is None)
        return
    if not reply.expects:
        filling.count_digression(reply)
    filling.remind(reply, aloud=not reply.expects)


async def _settle_offer(reply: ReplyBuilder, offer: Offer, meaning: Meaning) -> bool:
    if meaning.act == "repeat":
        reply.own.undecided = offer
        offers.ask_which(reply, offer)
        return True
    if meaning.pick is None:
        reply.own.misses += 1
        if not _hand_over_after_misses(reply):
            reply.say_phrase("offer_refused", "declined")
            _after_digression(reply)
        return True
    # The earlier utterance is answered, as the intent that the user has now chosen.
    now = reply.turn
    understanding = now.understanding.model_copy(update={"slots": offer.slots})
    said = {"text": offer.text, "tokens": offer.tokens, "understanding": understanding}
    reply.turn = now.model_copy(update=said | {"state": reply.state})
    reply.suppose(offer.intents[meaning.pick])
    understanding, earlier = interpret(reply.flows, reply.turn)
    reply.turn = reply.turn.model_copy(update={"understanding": understanding, "state": now.state})
    reply.outcome = "picked"
    answered = await _apply_first(
        reply, reply.flows.triggered(reply.turn), _readings(reply, earlier)
    )
    reply.turn = now
    return answered


def _repeat(reply: ReplyBuilder) -> None:
    last = reply.turn.history[-1].bot
    expects = reply.turn.expects if reply.spoke_last else None
    reply.say(last if not expects or expects.question in last else expects.question)
    reply.expects = expects
    reply.own.last = reply.previous or ""


def _hand_over_after_misses(reply: ReplyBuilder) -> bool:
    """Flows doesn't see the fallback's turns, but they show as one reply, again and again."""
    turn, misses = reply.turn, reply.own.misses
    recent = [exchange.bot for exchange in turn.history[1 - MOST_MISSES :]]
    if not (reply.spoke_last or turn.understanding.in_scope) and len(set(recent)) == 1:
        misses = len(recent) + 1
    if handing_over := reply.settings.hand_over and misses >= MOST_MISSES:
        reply.hand_over()
    return handing_over
