"""How soon the loop falls silent when spoken over, and whether it then gives way rightly.

    python benchmarks/voice_interruptions.py runs/clips

The delay is in the sound's time: until the listener reports a voice, plus the sound sent ahead.
"""

import asyncio
import statistics
import sys
from collections import Counter
from pathlib import Path

import numpy as np
import soxr
from voice_clips import Clips

from dialogue_plugins.voice import RATE, Hypothesis, Sound, Speech
from dialogue_plugins.voice.backchannels import is_backchannel
from dialogue_plugins.voice.listener import Listener
from dialogue_plugins.voice.recognisers.whisper import Whisper
from dialogue_plugins.voice.synthesis import LEAD

SAID = {
    ("en", "backchannel"): "Uh-huh.|Yeah.|Okay.|Right.|I see.|Yes.|Sure.|All right.|Got it.|Oh.",
    ("en", "interruption"): "No.|Wait.|Stop.|Hang on.|That's wrong.|Sorry, what?|Four people."
    "|Cancel that.|Yes, but make it eight.|Actually, Friday.",
    (
        "ja",
        "backchannel",
    ): "うん|はい|ええ|へえ|なるほど|そうですね|うんうん|はいはい|ああ|そうなんですね",
    ("ja", "interruption"): "いいえ|待って|違います|止めて|ちょっと待ってください|もう一度|4人です"
    "|キャンセルで|はい、でも8時で|すみません",
}


async def overhear(whisper: Whisper, samples: np.ndarray, lang: str) -> tuple[float, Hypothesis]:
    """On a telephone line, after half a second of faint noise."""
    samples = np.pad(samples, (RATE // 2, RATE))
    samples = samples + np.random.default_rng(0).normal(0, 30, len(samples))
    pcm, sent, noticed = soxr.resample(samples, RATE, 8000).astype("<i2").tobytes(), 0.0, []

    async def line():
        nonlocal sent
        for start in range(0, len(pcm), 320):
            sent = (start + 320) / 16_000
            yield Sound(pcm[start : start + 320], 8000)
            for _ in range(10):  # For the listener to take it.
                await asyncio.sleep(0)

    def new_speech(frames):
        noticed.append(sent - 0.5)
        return Speech(frames, lang)

    heard = [each async for each in Listener(whisper, 0.5, None, new_speech, bool).hear(line())]
    return (noticed[0], heard[-1]) if heard else (np.inf, Hypothesis(""))


async def main() -> None:
    clips, whisper, delays = Clips(Path(sys.argv[1])), Whisper(["ja", "en"]), []
    for (lang, kind), texts in SAID.items():
        outcomes = Counter()
        for caller in range(2 if lang == "en" else 1):
            for text in texts.split("|"):
                delay, heard = await overhear(whisper, await clips.say(text, lang, caller), lang)
                goes_on = not heard.text or is_backchannel(heard)
                outcomes["went on" if goes_on else "gave way"] += 1
                delays += [1000 * (delay + LEAD)] * (kind == "interruption")
                if goes_on != (kind == "backchannel"):
                    print(f"  {text} was heard as {heard.text} ({heard.confidence})")
        print(lang, kind, dict(outcomes))
    print(f"Silent after: median {statistics.median(delays):.0f} ms, most {max(delays):.0f} ms")
    print(f"Within 300 ms: {sum(delay <= 300 for delay in delays)} of {len(delays)}")
    await clips.aclose()


asyncio.run(main())
