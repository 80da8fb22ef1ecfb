"""How well forms read real people's answers, through a running bot.

python benchmarks/forms.py DATA_FOLDER [--half report|tune] [--dialogue COMMAND] [--errors]

The bot has flows and tokenizers only: no understander, and so no slot examples. Its questions are
worded as none in the reader's training is. Each dev set is halved by a hash; errors are studied
on one half and figures are reported on the other.
"""

import argparse
import gzip
import json
import re
import subprocess
import sys
import tempfile
import uuid
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import msgpack
import tomlkit
import zmq

from dialogue_models.reader.rebuild.english_corpora import sgd_kind

Row = dict[str, Any]
Values = dict[str, Any]

BOOKING = {
    "people": {"en": "How big is your group tonight?", "ja": "お席は何名分ご用意しましょう。"},
    "date": {"en": "Which day shall I hold it for?", "ja": "何月何日のお席にいたしましょう。"},
    "time": {"en": "And what time should we expect you?", "ja": "何時のお越しになりますか。"},
    "name": {"en": "Whose name goes on the table?", "ja": "お席をお取りするお名前を頂けますか。"},
}
CONFIRM = "I have {{ people }} at {{ time | time }}, for {{ name }}. Is all of that as you want it?"
# For turns that answer several requests at once. The others keep the system's own question.
SGD_QUESTIONS = {
    "origin_city": "Which city does your flight leave from?",
    "destination_city": "Which city are you flying to?",
    "departure_date": "On which day do you fly out?",
    "return_date": "On which day do you fly back?",
    "location": "In which city should it be?",
    "city": "In which city should it be?",
    "category": "What style of food are you in the mood for?",
    "restaurant_name": "Which restaurant did you have in mind?",
    "genre": "What genre of film do you feel like?",
    "recipient_name": "Who should receive the money?",
    "transfer_amount": "How much should go across?",
    "check_in_date": "On which day does your stay begin?",
    "stay_length": "How many days does your stay last?",
    "date": "Which day should it be on?",
    "appointment_date": "Which day should it be on?",
    "time": "What time should it be at?",
    "appointment_time": "What time should it be at?",
    "new_alarm_time": "What time should it go off?",
}
TYPES = {"name": "text", "people": "integer", "duration": "duration"}
HOURS = {"time": [11, 22], "appointment_time": [8, 19]}
BOT = 'languages = ["en", "ja"]\n[plugins.japanese]\n[plugins.english]\n[plugins.flows]\n'
# A field's `validate` action sees each value that the form takes, whatever the bot's version.
ACTIONS = """
import json

taken = {}

def held(call):
    return json.dumps(taken.pop(call.turn.session, {}))

def keeper(field):
    def keep(call):
        taken.setdefault(call.turn.session, {})[field] = call.slots[field]
        return True
    return keep
"""


def rows(data: Path, corpus: str, lang: str, split: str = "dev") -> list[Row]:
    with gzip.open(data / corpus / f"{lang}.{split}.jsonl.gz", "rt", encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def in_half(row: Row, half: str) -> bool:
    return zlib.crc32(json.dumps(row, sort_keys=True).encode()) % 2 == (half == "report")


class Bot:
    def __init__(self, socket: zmq.Socket[bytes]) -> None:
        self._socket = socket

    def _send(self, **message: Any) -> str:
        self._socket.send(msgpack.packb(message))
        return str(msgpack.unpackb(self._socket.recv()).get("text", ""))

    def answer(self, form: str, text: str, lang: str, **data: Any) -> tuple[str, Values]:
        """Open the form and say the text: the reply, and the values that the form then holds."""
        turn = {"session": uuid.uuid4().hex, "lang": lang}
        self._send(type="event", name=form, data=data, **turn)
        reply = self._send(type="utterance", text=text, **turn)
        # The open question may follow the values.
        held, _ = json.JSONDecoder().raw_decode(self._send(type="event", name="held", **turn))
        return reply, held


@contextmanager
def running(command: str, types: dict[str, str], forms: dict[str, Row]) -> Iterator[Bot]:
    """Each form opens on the event of its name."""
    slots: Row = {name: {"type": TYPES.get(kind, kind)} for name, kind in types.items()}
    actions = ACTIONS + "".join(f"keep_{name} = keeper({name!r})\n" for name in slots)
    rules = [{"event": name, "form": name} for name in forms]
    rules.append({"event": "held", "action": "actions.py:held"})
    for name, slot in slots.items():
        slot.update({"hours": HOURS[name]} if name in HOURS else {})
        slot.update({"unit": "days"} if slot["type"] == "duration" else {})
    with tempfile.TemporaryDirectory() as folder:
        flows = {"slots": slots, "rule": rules, "forms": forms}
        Path(folder, "flows.toml").write_text(tomlkit.dumps(flows), encoding="utf-8")
        Path(folder, "actions.py").write_text(actions, encoding="utf-8")
        Path(folder, "bot.toml").write_text(BOT, encoding="utf-8")
        arguments = [command, "serve", f"{folder}/bot.toml", "--state", f"{folder}/state"]
        log = Path(folder, "log")
        with log.open("w") as errors, subprocess.Popen(arguments, stderr=errors) as process:
            socket = zmq.Context.instance().socket(zmq.REQ)
            socket.linger, socket.rcvtimeo = 0, 60_000
            socket.connect(f"ipc://{folder}/state/bot.sock")
            try:
                yield Bot(socket)
            except zmq.Again:
                raise SystemExit(log.read_text()[-2000:]) from None
            finally:
                socket.close()
                process.terminate()


def form(questions: Row) -> Row:
    fields = {
        name: {"ask": question, "validate": f"actions.py:keep_{name}"}
        for name, question in questions.items()
    }
    return {"fields": fields, "confirm": "Shall I save that?", "say": "DONE"}


def booking_forms() -> dict[str, Row]:
    """One that begins with each field."""
    forms = {first: form({first: BOOKING[first], **BOOKING}) for first in BOOKING}
    return {**forms, "confirm": {**form(BOOKING), "confirm": CONFIRM}}


class Score:
    def __init__(self, show_errors: bool) -> None:
        self._show_errors = show_errors
        self._counts: dict[str, Counter[bool]] = defaultdict(Counter)

    def add(self, measure: str, outcome: bool, error: object = None) -> None:
        self._counts[measure][outcome] += 1
        if error and self._show_errors:
            print(f"{measure}: {error}")

    def report(self) -> None:
        for measure, counts in sorted(self._counts.items()):
            print(f"{measure:52}{counts[True] / counts.total():7.1%} of {counts.total()}")


def is_given(bot: Bot, form: str, field: str, kind: str, span: str, held: Any) -> bool:
    """The corpora have spans, not values: a typed one is what the bot makes of the span alone."""
    if kind in ("name", "text"):
        return _plain(str(held)) == _plain(span)
    if kind == "time" and re.fullmatch(r"[\d:]+", span):
        # Whether it is morning or evening may be said outside the span.
        hour, _, minute = span.partition(":")
        if len(hour) <= 2:
            return int(held[:2]) % 12 == int(hour) % 12 and held[3:] == (minute or "00")
    return bool(held == bot.answer(form, span, "en")[1].get(field))


def _plain(text: str) -> str:
    return " ".join(re.findall(r"\w+", text.casefold())).removeprefix("the ")


def restaurants(bot: Bot, dev: list[Row], score: Score) -> None:
    """A turn with no request on record answers a field that it holds, or else the name."""
    for row in dev:
        given: dict[str, str] = {}
        for slot in sorted(row["slots"], key=lambda slot: slot["start"]):
            field, span = slot["name"].split("_")[-1], row["text"][slot["start"] : slot["end"]]
            given[field] = f"{given[field]} {span}" if field == "name" in given else span
        asked = [*(name.split("_")[-1] for name in row["asked_for"]), *given, "name"][0]
        reply, held = bot.answer(asked, row["text"], "en")
        harmful = any(
            field not in given or not is_given(bot, field, field, field, given[field], value)
            for field, value in held.items()
        )
        right = not harmful and held.keys() == given.keys()
        error = not right and (asked, row["text"], given, held, reply)
        score.add("RESTAURANTS-8K right", right, error)
        score.add("RESTAURANTS-8K harmful", harmful)


def exchanges(dev: list[Row], done: str) -> Iterator[tuple[Row, Row, Row]]:
    """Each dialogue, system's turn that has this act, and user's answer."""
    for row in dev:
        for before, turn in zip(row["turns"], row["turns"][1:], strict=False):
            if before["speaker"] == "system" and any(act[0] == done for act in before["acts"]):
                yield row, before, turn


def confirmations(bot: Bot, dev: list[Row], score: Score) -> None:
    booking = {"people": 2, "date": "2031-05-06", "time": "19:00", "name": "Okafor"}
    for _, _, turn in exchanges(dev, "confirm"):
        done = {act[0] for act in turn["acts"]}
        reply, _ = bot.answer("confirm", turn["text"], "en", **booking)
        commits = "DONE" in reply
        if "negate" in done:
            score.add("SGD noes that commit", commits, commits and turn["text"])
        elif done <= {"affirm", "request"}:
            measure = "plain yeses" if done == {"affirm"} else "yeses with a question"
            score.add(f"SGD {measure} taken", commits, not commits and (turn["text"], reply))


def jmultiwoz(bot: Bot, dev: list[Row], score: Score) -> None:
    for turn in (turn for row in dev for turn in row["turns"] if turn["speaker"] == "user"):
        name = bot.answer("name", turn["text"], "ja")[1].get("name")
        score.add("JMultiWOZ turns taken as a name", bool(name), name and (turn["text"], name))
        said = {int(number) for number in re.findall(r"\d+", turn["text"])}
        for booked in (call["arguments"] for call in turn.get("calls", ())):
            if all(booked.get(key) in said for key in ("people", "month", "day", "hour")):
                held = bot.answer("people", turn["text"], "ja")[1]
                whole = (
                    held.get("people") == booked["people"]
                    and held.get("date", "")[5:] == "{month:02}-{day:02}".format(**booked)
                    and held.get("time") == "{hour:02}:{minute:02}".format(**booked)
                )
                error = not whole and (turn["text"], held)
                score.add("JMultiWOZ three-value bookings whole", whole, error)


def unseen_fields(command: str, train: list[Row], dev: list[Row], score: Score) -> None:
    """Requested fields with a span, of services that the training split lacks."""
    seen = {service for row in train for service in row["services"]}
    slots_of = defaultdict(set)
    for row in (row for row in train if len(row["services"]) == 1):
        for turn in row["turns"]:
            slots_of[row["services"][0]].update(act[1] for act in turn["acts"] if act[1:])
    forms, cases = {}, []
    for row, before, turn in exchanges([r for r in dev if set(r["services"]) - seen], "request"):
        requested = [act[1] for act in before["acts"] if act[0] == "request"]
        given = {
            slot["name"]: turn["text"][slot["start"] : slot["end"]]
            for slot in turn["slots"]
            if slot["name"] in requested
            and not any(slot["name"] in slots_of[service] for service in row["services"])
        }
        if given:
            questions = {
                slot: before["text"] if len(requested) == 1 else SGD_QUESTIONS[slot]
                for slot in requested
                if slot in given
            }
            forms[f"form{len(cases)}"] = form(questions)
            cases.append((questions, turn["text"], given))
    kinds = {slot: sgd_kind(slot) for _, _, given in cases for slot in given}
    forms |= {slot: form({slot: SGD_QUESTIONS[slot]}) for slot in kinds}
    with running(command, kinds, forms) as bot:
        for n, (questions, text, given) in enumerate(cases):
            held = bot.answer(f"form{n}", text, "en")[1]
            for slot, span in given.items():
                right = slot in held and is_given(bot, slot, slot, kinds[slot], span, held[slot])
                error = not right and (list(questions.values()), text, slot, span, held)
                score.add("SGD unseen services' fields right", right, error)
                score.add("SGD unseen services' fields wrong", slot in held and not right)


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--half", choices=["report", "tune"], default="report")
    parser.add_argument("--dialogue", default=str(Path(sys.executable).with_name("dialogue")))
    parser.add_argument("--errors", action="store_true")
    options = parser.parse_args()

    def dev(corpus: str, lang: str) -> list[Row]:
        return [row for row in rows(options.data, corpus, lang) if in_half(row, options.half)]

    score = Score(options.errors)
    with running(options.dialogue, {field: field for field in BOOKING}, booking_forms()) as bot:
        restaurants(bot, dev("restaurants-8k", "en"), score)
        confirmations(bot, dev("sgd", "en"), score)
        jmultiwoz(bot, dev("jmultiwoz", "ja"), score)
    train = rows(options.data, "sgd", "en", "train")
    unseen_fields(options.dialogue, train, dev("sgd", "en"), score)
    score.report()


if __name__ == "__main__":
    main()
