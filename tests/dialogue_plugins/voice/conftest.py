import socket
import struct
import threading
import uuid
from contextlib import ExitStack, suppress
from pathlib import Path

import numpy as np
import pytest
import soundfile
import soxr

from tests.bots import PATIENCE, eventually, free_port
from tests.dialogue_plugins.asr.conftest import CLIPS
from tests.dialogue_plugins.voice import engines

HELLO, STORY = (soundfile.read(CLIPS / f"{n}.ogg", dtype="int16")[0] for n in ("hello", "story"))
ENGINES = "tests.dialogue_plugins.voice.engines"
RESPONDER = f"""
languages = ["en", "ja"]
[plugins.responder]
file = "{Path(__file__).with_name("plugin.py")}"
"""


def voice_config(table="", recogniser=f"engine = '{ENGINES}:Scripted'", **speakers):
    speakers = dict.fromkeys(["en", "ja"], f"engine = '{ENGINES}:Tone'") | speakers
    settings = dict(
        line.split(" = ", 1) for line in f"silence = 0\nslow = 600\n{table}".splitlines()
    )
    lines = [f"{key} = {value}" for key, value in settings.items()]
    lines += [f"speakers.{lang} = {{{speaker}}}" for lang, speaker in speakers.items()]
    return "\n".join([RESPONDER, "[plugins.voice]", f"recogniser = {{{recogniser}}}", *lines, ""])


def silence(seconds):
    return np.zeros(int(seconds * 16_000), np.int16)


class Phone:
    """Asterisk's end of an AudioSocket call."""

    def __init__(self, bot, port):
        self.id, self.port = uuid.uuid4(), port
        self.session = f"phone:{self.id}"
        self.sound = bytearray()
        self.silent_frames = 0
        self.hung_up = threading.Event()
        self._bot = bot
        self.socket = socket.create_connection(("127.0.0.1", port), PATIENCE)
        self.send(0x01, self.id.bytes)
        threading.Thread(target=self._receive, daemon=True).start()

    def _receive(self):
        with suppress(OSError), self.socket.makefile("rb") as stream:
            while header := stream.read(3):
                kind, length = struct.unpack(">BH", header)
                if any(payload := stream.read(length)):
                    self.sound += payload
                elif kind == 0x10:
                    self.silent_frames += 1
                elif kind == 0x00:
                    self.hung_up.set()

    @property
    def seconds_heard(self):
        return len(self.sound) / 2 / 8000

    def send(self, kind, payload=b""):
        self.socket.sendall(struct.pack(">BH", kind, len(payload)) + payload)

    def play(self, *parts, rate=8000):
        pcm = soxr.resample(np.concatenate(parts), 16_000, rate).tobytes()
        for start in range(0, len(pcm), rate // 25):
            self.send({8000: 0x10, 16_000: 0x12}[rate], pcm[start : start + rate // 25])

    def say(self, words):
        engines.WORDS.append(words)
        self.play(HELLO, silence(1.2))

    def press(self, keys):
        for key in keys:
            self.send(0x03, key.encode())

    def state(self):
        return self._bot.state(self.session)

    def history(self):
        self._bot.say("history", session=self.session)
        return [exchange for exchange in self.state()["history"] if exchange[0]]

    def ending(self):
        """As the dialplan asks for it."""
        assert self.hung_up.wait(PATIENCE)
        with socket.create_connection(("127.0.0.1", self.port), PATIENCE) as agi:
            variables = f"agi_network: yes\nagi_network_script: {self.id}\nagi_request: x\n\n"
            agi.sendall(variables.encode())
            command = agi.recv(100).decode()
            agi.sendall(b"200 result=1\n")
        return command.removeprefix("SET VARIABLE DIALOGUE_ENDING ").strip()


def wait_until_spoken(text):
    eventually(lambda: text in engines.SPOKEN)


@pytest.fixture(autouse=True)
def _fresh_engines():
    for record in (engines.WORDS, engines.SPEECHES, engines.SPOKEN):
        record.clear()


@pytest.fixture
def exchange(start_bot):
    """Starts a bot that takes calls, and gives the way to dial it."""

    def start(table="", **engines):
        port = free_port()
        table = f'audiosocket = "127.0.0.1:{port}"\nphrases.greeting.en = ""\n{table}'
        bot = start_bot(voice_config(table, **engines))

        def dial():
            phone = Phone(bot, port)
            stack.enter_context(phone.socket)
            eventually(lambda: phone.hung_up.is_set() or phone.state().get("events"))
            return phone

        dial.bot, dial.port = bot, port
        return dial

    with ExitStack() as stack:
        yield start
