"""The plugin behind the HTTP tests' bot. An utterance's first word says what it should do."""

import asyncio
import re

from dialogue import Event, Expectation, Label, Option, Response, Slot, Timer, Understanding, hook


class Puppet:
    def __init__(self):
        self.holding = asyncio.Event()
        self.released = asyncio.Event()
        self.turns = 0
        self.events = []

    @hook
    async def understand(self, text):
        if text == "confuse":
            raise ValueError(text)
        ranking = [Label(name="timer_set", confidence=0.9), Label(name="greet", confidence=0.1)]
        return Understanding(
            in_scope=text != "qwerty",
            labels={"intent": ranking[0]},
            ranking={"intent": ranking},
            slots=[
                Slot(name="duration", start=m.start(), end=m.end(), text=m[0], value=300)
                for m in re.finditer("5分", text)
            ],
        )

    @hook
    async def respond(self, turn):
        self.turns += 1
        count = turn.state.get("count", 0) + 1
        if turn.event:
            self.events.append(turn.event)
            yield f"event {turn.event.name}"
        elif turn.text == "count":
            yield Response(text=str(count), state={"count": count})
        elif turn.text == "hold":
            yield "held "
            self.holding.set()
            await self.released.wait()
            yield "released"
        elif turn.text == "release":
            self.released.set()
            yield "ok"
        elif turn.text == "fail":
            raise ValueError(turn.text)
        elif turn.text == "remind":
            timer = Timer(name="tea", due=turn.now + 60, event=Event(name="tea"))
            yield Response(text="ok", timers=[timer])
        elif turn.text == "choose":
            buttons = [{"title": "Tea", "payload": "tea"}]
            yield Response(text="Which?", data={"buttons": buttons, "image": "a.png", "nod": True})
        elif turn.text == "ask":
            options = [Option(title="お茶", payload="/tea"), Option(title="Coffee")]
            yield Response(text="Which?", expects=Expectation(type="choice", options=options))
        elif turn.text == "quiet":
            yield Response(text="", outcome="handed_over")
        elif turn.text == "metadata":
            yield f"{turn.lang} {turn.metadata}"
        elif turn.text == "long":
            yield "x" * 19_000
        else:
            yield f"You said {turn.text}"
