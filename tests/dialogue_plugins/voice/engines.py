"""Engines that need no download, added as a third party's would be."""

import asyncio
from collections import deque
from contextlib import closing
from http.client import HTTPConnection

import numpy as np

from dialogue_plugins.voice import EngineError, Hypothesis, Sound

WORDS = deque()
"""What `Scripted` hears at each pause, or the error that it raises."""
SPEECHES = []
SPOKEN = []
SECONDS_A_CHARACTER = 0.01


class Scripted:
    def __init__(self, languages):
        pass

    async def __call__(self, speech):
        async for _ in speech:
            pass
        SPEECHES.append(speech)
        words = WORDS.popleft() if WORDS else ""
        if isinstance(words, Exception):
            raise words
        yield Hypothesis(words)


def once_the_page_answers(languages, port):
    with closing(HTTPConnection("127.0.0.1", port, timeout=10)) as page:
        page.request("GET", "/")
        page.getresponse().read()
    return Scripted(languages)


class Sphinx:
    def __init__(self, languages):
        from pocketsphinx import Decoder

        self._decoder = Decoder(loglevel="FATAL", lm=None)
        grammar = "#JSGF V1.0; grammar g; public <s> = hello there | hello | tell me a story;"
        self._decoder.add_jsgf_string("g", grammar)
        self._decoder.activate_search("g")

    async def __call__(self, speech):
        pcm = b"".join([frame async for frame in speech])
        self._decoder.start_utt()
        self._decoder.process_raw(pcm, full_utt=True)
        self._decoder.end_utt()
        yield Hypothesis(self._decoder.hyp().hypstr if self._decoder.hyp() else "")


class Tone:
    async def __call__(self, text, lang):
        await asyncio.sleep(0)
        SPOKEN.append(text)
        if text == "unsayable":
            raise EngineError("The tone generator is broken.")
        seconds = np.arange(int(len(text) * SECONDS_A_CHARACTER * 16_000)) / 16_000
        tone = np.pad(8000 * np.sin(2 * np.pi * 440 * seconds), 8000)
        return Sound(tone.astype("<i2").tobytes(), 16_000)
