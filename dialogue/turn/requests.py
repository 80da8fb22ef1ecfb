"""Answering an utterance that makes several requests: each in order, once."""

from dialogue.api.values import Exchange, Response, Slot, Turn
from dialogue.text import join_sentences
from dialogue.turn.analysis import Query
from dialogue.turn.job import BargeIn
from dialogue.turn.stages import Stages, apply_response

_MOST_REQUESTS = 8


async def respond_to_each(
    stages: Stages, turn: Turn, barge_in: BargeIn
) -> tuple[str, Response] | None:
    """The joined replies, or None if the utterance is to be answered as a whole."""
    spans = turn.understanding.requests
    if not 1 < len(spans) <= _MOST_REQUESTS:
        return None
    analyses = [
        await stages.understand(Query(turn.text[start:end], turn.lang, (turn.lang,)))
        for start, end in spans
    ]
    # A piece that means nothing alone shows that the cut was in the wrong place.
    if not all(analysis.understanding.in_scope for analysis in analyses):
        return None

    part, sources, responses = turn, [], []
    slots: list[Slot] = []
    for number, ((start, end), analysis) in enumerate(zip(spans, analyses, strict=True)):
        said = {"text": turn.text[start:end], "key": f"{turn.key}:{number}"}
        part = part.model_copy(update=vars(analysis) | said)
        await stages.refine(part, fixed_language=True)
        answered = await stages.respond(part, barge_in, lambda text: None)
        stages.streamed = ""
        if not answered and barge_in.happened:
            break
        source, response = answered or await stages.fall_back(part)
        sources.append(source)
        responses.append(response)
        slots += [
            slot.model_copy(update={"start": slot.start + start, "end": slot.end + start})
            for slot in (part.understanding.slots if response.slots is None else response.slots)
        ]
        part.state, part.timers = apply_response(part, response)
        part.history = [*part.history, Exchange(user=part.text, bot=response.text, at=turn.now)]
        part.expects, part.idle = response.expects, 0
    if not responses:
        return None
    return sources[0], _joined(turn, part, responses, slots)


def _joined(before: Turn, after: Turn, responses: list[Response], slots: list[Slot]) -> Response:
    # A question that a later reply asks again needn't be asked twice.
    question = after.expects.question if after.expects else ""
    for response in responses[:-1]:
        response.text = response.text.removesuffix(question).rstrip()
        response.speech = response.speech and response.speech.removesuffix(question).rstrip()
    text = join_sentences(response.text for response in responses)
    speech = join_sentences(response.speech or response.text for response in responses)
    return Response(
        text=text,
        speech=None if speech == text else speech,
        data={k: v for response in responses for k, v in (response.data or {}).items()} or None,
        expects=after.expects,
        outcome=responses[-1].outcome,
        state=dict.fromkeys(before.state) | after.state,
        timers=after.timers,
        cancel_timers=[timer.name for timer in before.timers],
        slots=slots,
    )
