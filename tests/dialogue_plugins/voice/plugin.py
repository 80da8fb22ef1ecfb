"""A responder that shows what the voice loop did."""

import asyncio

from dialogue import Event, Expectation, Option, Response, Timer, Understanding, hook

STORY = "Once upon a time, " * 15 + "the end."


class Responder:
    def __init__(self, context):
        self.folder = context.folder
        """A slow reply goes on when the test makes a file of its name here."""

    @hook
    async def refine(self, turn):
        return Understanding(finished=0.1 if turn.text.endswith(" for") else 0.9)

    @hook
    async def respond(self, turn):
        if turn.event:
            events = [*turn.state.get("events", []), [turn.event.name, turn.event.data]]
            asks_again = turn.event.name == "silence" and turn.expects and not turn.event.data
            text = "Again?" if asks_again else "Ring." if turn.event.name == "ring" else ""
            yield Response(text=text, expects=turn.expects, state={"events": events})
        elif turn.text == "tell me a story":
            yield Response(text=STORY)
        elif turn.text == "history":
            yield Response(text="ok", state={"history": [[e.user, e.bot] for e in turn.history]})
        elif turn.text == "ask":
            options = [Option(title="Surgery"), Option(title="Eyes", payload="/eyes")]
            yield Response(text="Which?", expects=Expectation(options=options, hints=["surgery"]))
        elif turn.text == "person":
            yield Response(text="Putting you through.", outcome="handed_over")
        elif turn.text == "timer":
            yield Response(text="Set.", timers=[Timer(name="t", due=0, event=Event(name="ring"))])
        elif turn.text == "reading":
            yield Response(text="Written. Twice.", speech="Said at 19:05.")
        elif turn.text in ("slow", "stream"):
            if turn.text == "stream":
                yield "First sentence. Sec"
            while not (self.folder / turn.text).exists():  # noqa: ASYNC110
                await asyncio.sleep(0.01)
            yield "ond."
        else:
            yield Response(text=turn.text, state={"metadata": turn.metadata})
