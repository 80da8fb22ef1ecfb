"""A plugin that does, or gets wrong, whatever the utterance's first word says."""

import asyncio
import json
import os
import re
import sys
import time

from dialogue import Event, Label, Response, Settings, Timer, Understanding, hook


class Puppet:
    class Settings(Settings):
        prefix: str = ""

    def __init__(self, settings, context):
        self.prefix = settings.prefix
        self.folder = context.folder

    def note(self, name, line):
        with (self.folder / name).open("a") as file:
            file.write(line + "\n")

    @hook
    async def understand(self, text):
        if text.startswith("listen"):
            self.note("understood", text)
        if text.startswith("ponder"):  # Until its process is killed, but only the first time.
            self.note("pondering", str(os.getpid()))
            while (self.folder / "pondering").read_text().count("\n") == 1:  # noqa: ASYNC110
                await asyncio.sleep(0.005)
        if text == "poison":
            os._exit(3)
        label = Label(name=text.split()[0], confidence=0.9)
        return Understanding(in_scope=True, labels={"intent": label})

    @hook
    def respond(self, turn):
        if turn.event:
            self.note("actions", turn.key)
            return f"event {turn.event.name} {json.dumps(turn.event.data)}"
        word, _, rest = turn.text.partition(" ")
        match word:
            case "count":
                self.note("actions", turn.key)
                count = turn.state.get("count", 0) + 1
                return Response(text=str(count), state={"count": count})
            case "wait":  # Until the test makes a file of that name.
                self.note(f"{rest}.waiting", turn.key)
                while not (self.folder / rest).exists():
                    time.sleep(0.005)
                return "waited"
            case "timer":
                event = Event(name="ring", data={"after": rest})
                timer = Timer(name=rest, due=turn.now + float(rest), event=event)
                return Response(text="set", timers=[timer])
            case "timers":
                due, events = turn.now + 60, [Event(name=str(n)) for n in range(int(rest))]
                timers = [Timer(name=event.name, due=due, event=event) for event in events]
                return Response(text="set", timers=timers)
            case "history":
                return json.dumps([[past.user, past.bot] for past in turn.history])
            case "pid":
                return str(os.getpid())
            case "print":
                print("chatter")
                os.write(1, b"chatter\n")
            case "pass":
                return None
            case "raise":
                raise ValueError(turn.text)
            case "quit":
                sys.exit(3)
            case "die":
                os._exit(3)
            case "hang":
                time.sleep(3600)
            case "spin":
                self.note("spinning", str(os.getpid()))
                re.match(r"(a+)+$", "a" * 60 + "b")  # Holds the GIL.
            case "junk":
                return JUNK[rest]()
        return self.prefix + turn.text


def nested(depth):
    return [nested(depth - 1)] if depth else 0


JUNK = {
    "number": lambda: 42,
    "object": object,
    "dict": lambda: {"txet": "hello"},
    "surrogate": lambda: "\ud800",
    "long": lambda: "x" * 100_000,
    "set": lambda: Response.model_construct(text="x", state={"a": {1}}),
    "bytes": lambda: Response.model_construct(text="x", state={"a": b"1"}),
    "nan": lambda: Response.model_construct(text="x", state={"a": [float("nan")]}),
    "keys": lambda: Response.model_construct(text="x", state={"a": {1: 2}}),
    "huge": lambda: Response(text="x", state={"a": "x" * 300_000}),
    "deep": lambda: Response(text="x", state={"a": nested(100)}),
}
