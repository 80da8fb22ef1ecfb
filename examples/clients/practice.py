"""A bot with one trick for each part of the protocol, to try a new client against."""

import asyncio
import re

from dialogue import Event, Label, Response, Slot, Timer, Understanding, hook

INTENTS = {
    "greet": "hello|こんにちは",
    "timer_set": "timer|タイマー",
    "count": "count",
    "story": "story",
    "think": "think",
    "repeat": "what did you say",
}


@hook
async def understand(text):
    labels = [name for name, words in INTENTS.items() if re.search(words, text, re.IGNORECASE)]
    slots = [
        Slot(name="duration", start=m.start(), end=m.end(), text=m[0], value=int(m[1]))
        for m in re.finditer(r"(\d+) ?(seconds?|秒)", text)
    ]
    intent = Label(name=labels[0] if labels else "other", confidence=0.9)
    finished = 0.1 if re.search(r"(for|の)$", text) else 0.9
    return Understanding(
        in_scope=bool(labels), labels={"intent": intent}, slots=slots, finished=finished
    )


@hook
async def respond(turn):
    japanese = turn.lang == "ja"
    match turn.event.name if turn.event else turn.label():
        case "greet":
            yield "こんにちは！" if japanese else "Hello!"
        case "visitor":
            yield Response(text="Welcome!", data={"gesture": "bow"})
        case "timer_set" if turn.understanding.slots:
            due = turn.now + turn.understanding.slots[0].value
            timer = Timer(name="timer", due=due, event=Event(name="timer_done"))
            yield Response(text="かけました。" if japanese else "Started.", timers=[timer])
        case "timer_done":
            yield "時間です。" if japanese else "Time's up."
        case "count":
            count = turn.state.get("count", 0) + 1
            yield Response(text=str(count), state={"count": count})
        case "story":
            yield "Once upon a time "
            yield "there was a robot."
        case "think":
            yield "Let me think. "
            await asyncio.sleep(8)
            yield "No idea."
        case "repeat" if turn.history:
            yield f"I said: {turn.history[-1].bot}"
