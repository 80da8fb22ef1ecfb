"""Synthesised callers who hesitate book a table with the example bot, through the voice loop.

    python benchmarks/voice_bookings.py runs/clips [--count 20] [--seed 1] [--pause 0.7]

A caller answers what is asked, corrects a wrong confirmation, and gives up after 12 utterances or
a hand-over. A booking is right if its party, day and time are the caller's, and its name sounds
the same. The loop runs on the sound's time, so the machine's load doesn't change the outcome.
"""

import argparse
import asyncio
import datetime
import os
from collections import Counter
from collections.abc import AsyncIterator
from pathlib import Path
from random import Random

import numpy as np
import soxr
from voice_clips import Clips

from dialogue.bot import Bot
from dialogue.client import AsyncClient
from dialogue.config import Log, load_config
from dialogue.messages import Reply
from dialogue.service import configure_logs
from dialogue_plugins.flows.formats import say_date, say_time
from dialogue_plugins.voice import RATE, Heard, Sound, listener
from dialogue_plugins.voice.loop import VoiceLoop
from dialogue_plugins.voice.recognisers.whisper import Whisper

EXAMPLE = Path(__file__).parents[1] / "examples/chat.toml"
MOST_UTTERANCES = 12
# A | is where the caller may stop to think, and a ~ where they may say a filler and then stop.
SCRIPTS = {
    "en": {
        "open": [
            "~I'd like to book|a table.",
            "~Can I book a table for|{people} people?",
            "~I'd like to reserve a table for|{date}.",
            "Hi, I want to book a table for {people} people|{date} at|{time}.",
        ],
        "people": ["~{people} people.", "~There will be|{people} of us.", "~For|{people}, please."],
        "date": ["~{date}.", "~Let's say|{date}.", "~We'd like to come|{date}."],
        "time": ["~{time}.", "~At|{time}, please.", "~Let's make it|{time}."],
        "name": ["~My name is|{name}.", "~It's|{name}.", "~Put it under|{name}, please."],
        "yes": ["Yes, that's right.", "Yes, please.", "~That's correct."],
        "no": {
            "people": "No, it's for|{people} people.",
            "date": "No, it's|{date}.",
            "time": "No, it's at|{time}.",
            "name": "No, my name is|{name}.",
        },
        "fillers": ["Um,", "Well,", "Let me see,"],
        "names": "Smith Johnson Williams Miller Wilson Anderson Thomas Jackson Robinson Walker",
    },
    "ja": {
        "open": [
            "~席の予約を|お願いします。",
            "~{people}名で|予約したいです。",
            "~{date}に|レストランを予約したいです。",
            "{date}の|{time}に|{people}名で予約をお願いします。",
        ],
        "people": ["~{people}名です。", "~全部で|{people}人です。", "~{people}人でお願いします。"],
        "date": ["~{date}です。", "~{date}でお願いします。", "~日にちは|{date}です。"],
        "time": ["~{time}です。", "~{time}からでお願いします。", "~時間は|{time}で。"],
        "name": ["~{name}です。", "~名前は|{name}です。", "~{name}と申します。"],
        "yes": ["はい、お願いします。", "はい、大丈夫です。", "~それでお願いします。"],
        "no": {
            "people": "いいえ、人数は|{people}人です。",
            "date": "いいえ、日にちは|{date}です。",
            "time": "いいえ、時間は|{time}です。",
            "name": "いいえ、名前は|{name}です。",
        },
        "fillers": ["えーと、", "あのー、", "そうですね、"],
        "names": "佐藤 鈴木 高橋 田中 渡辺 伊藤 山本 中村 小林 加藤",
    },
}


class Caller:
    rate = RATE

    def __init__(self, lang: str, number: int, seed: int, clips: Clips, rate: int) -> None:
        self._random = random = Random(f"{lang} {number} {seed}")
        self._lang, self._number, self._clips, self._line_rate = lang, number, clips, rate
        self._script = SCRIPTS[lang]
        days, hour, half = random.randint(1, 6), random.randint(5, 9), random.random() < 0.4
        day = datetime.date.today() + datetime.timedelta(days)
        people, name = random.randint(2, 9), random.choice(self._script["names"].split())
        time = f"{hour + 12}:{30 * half:02}"
        self.goal = {"people": people, "date": day.isoformat(), "time": time, "name": name}
        if lang == "ja":
            date = "明日" if days == 1 else f"{'月火水木金土日'[day.weekday()]}曜日"
            said = {"date": date, "time": f"午後{hour}時{'半' * half}"}
        else:
            date = "tomorrow" if days == 1 else f"on {day:%A}"
            said = {"date": date, "time": f"{hour}{' thirty' * half} PM"}
        self._words = self.goal | said
        self.reply: Reply | None = None
        self.transcript: list[str] = []
        self.turns = 0

    def wrong_in(self, confirmation: str) -> list[str]:
        lang, goal = self._lang, self.goal
        said = {
            "people": f"に{goal['people']}名" if lang == "ja" else f"for {goal['people']} ",
            "date": say_date(goal["date"], lang),
            "time": say_time(goal["time"], lang) + ("に" if lang == "ja" else ""),
        }
        name = confirmation.rpartition("名、" if lang == "ja" else "under ")[2]
        name = name.partition("様" if lang == "ja" else ". ")[0]
        wrong = [field for field, words in said.items() if words not in confirmation]
        return wrong + ["name"] * (not self.is_my_name(name))

    def is_my_name(self, name: str) -> bool:
        import pyopenjtalk

        sound = pyopenjtalk.g2p if self._lang == "ja" else str
        mine, heard = (
            sound(each).lower().replace("o u", "o o") for each in (self.goal["name"], name)
        )
        return mine == heard

    def _next_line(self) -> str:
        expects = self.reply and self.reply.expects
        if expects and expects.form == "booking" and expects.slot in self.goal:
            lines = self._script[expects.slot]
        elif expects and expects.form == "booking":
            wrong = self.wrong_in(self.reply.text)
            lines = [self._script["no"][wrong[0]]] if wrong else self._script["yes"]
        else:
            lines = self._script["open"]
        return self._random.choice(lines).format(**self._words)

    async def receive(self) -> AsyncIterator[Sound]:
        """One utterance, with a pause of 0.6 to 1.4 seconds at half of the places for one."""
        random, line, space = self._random, self._next_line(), " " * (self._lang == "en")
        filler = random.choice(self._script["fillers"]) + "\n" if random.random() < 0.3 else ""
        first, *rest = line.replace("~", filler).split("|")
        line = first + "".join(random.choice(["\n", space]) + part for part in rest)
        self.transcript.append(f"  said  {line.replace(chr(10), ' … ')}")
        parts = []
        for part in line.split("\n"):
            part += "" if part[-1] in ".?,。、" else "," if space else "、"
            parts += [np.zeros(int(random.uniform(0.6, 1.4) * RATE))]
            parts += [await self._clips.say(part, self._lang, self._number)]
        # Nobody says a thing twice in just the same way, so the pitch and the pace vary.
        samples = np.concatenate([*parts, np.zeros(3 * RATE)])
        samples = soxr.resample(samples, round(RATE * random.uniform(0.9, 1.05)), RATE)
        samples += np.random.default_rng(self._number).normal(0, 30, len(samples))
        if self._line_rate != RATE:  # G.711's mu-law, as on a telephone line.
            narrow = soxr.resample(samples / 32768, RATE, self._line_rate)
            codes = np.round(np.sign(narrow) * np.log1p(255 * abs(narrow)) / np.log(256) * 127)
            samples = np.sign(codes) * np.expm1(abs(codes) / 127 * np.log(256)) / 255 * 32768
        yield Sound(samples.astype("<i2").tobytes(), self._line_rate)

    async def show(self, message: object) -> None:
        if isinstance(message, Heard) and message.final:
            self.turns += 1
            self.transcript.append(f"  heard {message.text}")
        elif isinstance(message, Reply):
            self.transcript.append(f"  bot   {message.text}")
            # A caller remembers the question, even if the bot only says that it didn't hear.
            self.reply = self.reply if message.source == "fallback" else message


async def book(bot: Bot, whisper: Whisper, caller: Caller, pause: float | None) -> Counter:
    async with AsyncClient(bot.endpoint) as client:
        loop, utterances, booking = VoiceLoop(client, caller, whisper, pause=pause), 0, None
        while utterances < MOST_UTTERANCES and not booking:
            await loop.run()
            utterances += 1
            booking = (await bot.session_state(client.session)).get("booking")
            if caller.reply and caller.reply.outcome == "handed_over":
                break
    right = bool(booking) and caller.is_my_name(booking["name"])
    right = right and booking | {"name": ""} == caller.goal | {"name": ""}
    outcome = "right" if right else "wrong" if booking else "unfinished"
    return Counter({outcome: 1, "utterances": utterances, "turns": caller.turns})


async def main(arguments: argparse.Namespace) -> None:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    listener.LAG = 0  # Recognition takes no time, which is the worst case for cutting in.
    configure_logs(Log(level="error"))
    clips, whisper = Clips(arguments.clips), Whisper(["ja", "en"], arguments.model)
    async with Bot(load_config(EXAMPLE), scratch=True) as bot:
        for lang in arguments.languages:
            for rate in arguments.rates:
                total = Counter()
                for number in range(arguments.count):
                    caller = Caller(lang, number, arguments.seed, clips, rate)
                    total += (result := await book(bot, whisper, caller, arguments.pause))
                    if arguments.transcripts:
                        print(dict(result), caller.goal, *caller.transcript, sep="\n")
                print(f"{lang} at {rate} Hz, of {arguments.count}: {dict(total)}", flush=True)
    await clips.aclose()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clips", type=Path)
    parser.add_argument("--count", type=int, default=20)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--languages", nargs="+", default=["en", "ja"])
    parser.add_argument("--rates", type=int, nargs="+", default=[16_000, 8000])
    parser.add_argument("--model", default="openai/whisper-base")
    parser.add_argument("--pause", type=float, help="a plain pause, in place of `finished`")
    parser.add_argument("--transcripts", action="store_true")
    asyncio.run(main(parser.parse_args()))
