"""Sound in, replies out: end-of-speech detection, the `wyoming` package, and real recognisers."""

import asyncio
import io
import json
import shutil
import subprocess
import sys
from contextlib import asynccontextmanager, suppress
from pathlib import Path

import numpy as np
import pytest
import soundfile
import soxr
from hypothesis import given
from hypothesis import strategies as st
from wyoming.asr import Transcribe, Transcript, TranscriptChunk, TranscriptStart
from wyoming.audio import AudioChunk, AudioStart, AudioStop
from wyoming.event import async_read_event, async_write_event

from dialogue import UserError
from dialogue.client import AsyncClient
from dialogue.messages import Reply
from dialogue_plugins.asr import audio
from dialogue_plugins.voice.interfaces import NOTHING, RATE, RATES, EngineError, Hypothesis, Speech
from dialogue_plugins.voice.loop import VoiceLoop
from dialogue_plugins.voice.recognisers.whisper import Whisper, log_mel, sift
from dialogue_plugins.voice.recognisers.wyoming import WyomingRecogniser
from dialogue_plugins.voice.speakers.command import CommandPlayback
from dialogue_plugins.voice.transports.terminal import Terminal
from tests.bots import PATIENCE, free_port
from tests.dialogue_plugins.asr.conftest import CLIPS, chunks, collected

CLIENTS = Path(__file__).parents[3] / "examples/clients"
HELLO, STORY = (soundfile.read(CLIPS / f"{name}.ogg")[0] for name in ("hello", "story"))
PAUSE = np.zeros(RATE)
HISS = np.random.default_rng(0).normal(0, 0.05, 2 * RATE)
TALK = np.concatenate([PAUSE, HELLO, PAUSE, STORY, PAUSE])


def pcm(samples, rate=RATE):
    return (soxr.resample(samples, RATE, rate).clip(-1, 1) * 32767).astype("<i2").tobytes()


def encoded(samples, rate, channels=1, format="WAV", subtype=None):
    file = io.BytesIO()
    sound = np.tile(soxr.resample(samples, RATE, rate)[:, None], channels)
    soundfile.write(file, sound, rate, format=format, subtype=subtype)
    return file.getvalue()


@pytest.fixture
def practice(start_bot):
    return start_bot(CLIENTS / "practice.toml")


async def utterances(bot, sound, playback=None):
    """How many seconds of each utterance reached the recogniser."""
    lengths = []

    async def measure(speech):
        lengths.append(len(b"".join(await collected(speech))) / 2 / RATE)
        yield NOTHING

    async with AsyncClient(bot.endpoint) as client:
        await VoiceLoop(client, Terminal(sound), measure, playback, pause=0.7).run()
    return lengths


@pytest.mark.parametrize(
    ("data", "rate"),
    [
        (pcm(TALK), RATE),
        (pcm(TALK, 44_100), 44_100),
        (encoded(TALK, 8000, subtype="PCM_U8"), RATE),  # What arecord writes with no options.
        (b"RIFF\0\0\0\0" + encoded(TALK, 48_000, channels=2)[8:], RATE),
    ],
    ids=["raw", "raw 44.1 kHz", "8-bit WAV", "stereo WAV of unknown length"],
)
async def test_a_stream_is_cut_into_whole_utterances(bot, data, rate):
    lengths = await utterances(bot, audio.from_stream(chunks(data, 1001), rate))
    assert lengths == pytest.approx([len(HELLO) / RATE + 0.7, len(STORY) / RATE + 0.7], abs=0.45)


@pytest.mark.parametrize("format", ["FLAC", "MP3"])
async def test_a_file_that_ends_in_mid_speech_is_still_heard(bot, tmp_path, format):
    (tmp_path / "clip").write_bytes(encoded(STORY[: -RATE // 3], 48_000, 2, format))
    assert len(await utterances(bot, audio.from_files([tmp_path / "clip"], 0.7))) == 1


async def test_silence_hiss_and_clicks_reach_no_recogniser(bot):
    clicks = np.where(np.arange(2 * RATE) % 5000 < 20, 0.9, 0)
    sound = audio.from_stream(chunks(pcm(np.concatenate([PAUSE, HISS, clicks]))), RATE)
    assert await utterances(bot, sound) == []


async def test_the_microphone_is_ignored_while_the_bot_speaks(bot):
    playback = CommandPlayback("true")
    playback.quiet_since = float("inf")
    assert await utterances(bot, audio.from_stream(chunks(pcm(TALK)), RATE), playback) == []


async def test_a_long_recording_is_answered_as_it_is_read(bot, tmp_path):
    (tmp_path / "long.wav").write_bytes(encoded(np.tile(TALK, 60), RATE))
    read, answered = 0, asyncio.Event()

    async def counted():
        nonlocal read
        async for sound in audio.from_files([tmp_path / "long.wav"], 0.7):
            read += sound.seconds
            yield sound

    async def recognise(speech):
        await collected(speech)
        yield Hypothesis("count")

    class Watched(Terminal):
        async def show(self, message):
            if isinstance(message, Reply):
                answered.set()

    async with AsyncClient(bot.endpoint) as client:
        loop = VoiceLoop(client, Watched(counted()), recognise, pause=0.7, live=False)
        running = asyncio.create_task(loop.run())
        await answered.wait()
        running.cancel()
    assert read < 60 * len(TALK) / RATE / 2


async def test_endless_talk_is_cut_at_what_whisper_can_take(bot):
    lengths = await utterances(bot, audio.from_stream(chunks(pcm(STORY) * 24), RATE))
    assert len(lengths) == 2 and 29.9 < lengths[0] <= 30


@pytest.mark.parametrize(
    ("format", "subtype", "advice"),
    [("WAV", "FLOAT", "arecord -f S16_LE"), ("FLAC", None, "argument"), ("OGG", None, "argument")],
)
async def test_a_stream_that_is_not_pcm_is_refused(format, subtype, advice):
    with pytest.raises(UserError, match=advice):
        await collected(audio.from_stream(chunks(encoded(HELLO, RATE, 1, format, subtype)), RATE))


@given(st.dictionaries(st.integers(4, 43), st.integers(0, 255), max_size=4), st.integers(0, 400))
def test_a_damaged_wav_header_is_read_or_refused(damage, length):
    data = bytearray(encoded(HELLO[:200], RATE))
    for place, value in damage.items():
        data[place] = value
    with suppress(UserError):
        sounds = asyncio.run(collected(audio.from_stream(chunks(bytes(data[:length])), RATE)))
        assert all(sound.rate in RATES and len(sound.pcm) % 2 == 0 for sound in sounds)


@asynccontextmanager
async def wyoming_server(port, *scripts):
    """Reads and writes with the `wyoming` package. Each connection plays the next script."""
    requests, scripts = [], list(scripts)

    async def serve(reader, writer):
        requests.append(events := [])
        while (event := await async_read_event(reader)) and not AudioStop.is_type(event.type):
            events.append(event)
        for step in scripts.pop(0):
            await async_write_event(step.event(), writer)
        writer.close()

    async with await asyncio.start_server(serve, "127.0.0.1", port):
        yield requests


async def test_a_wyoming_server_that_dies_in_mid_utterance_is_asked_again(bot, start_bridge):
    port = free_port()
    dying = [TranscriptStart(), TranscriptChunk("count")]
    scripts = dying, [*dying, Transcript("count")], [Transcript("明日の天気")]
    async with wyoming_server(port, *scripts) as requests:
        options = f"--server=127.0.0.1:{port}", "--lang=ja-JP", "--pause=0.7"
        bridge = start_bridge("wyoming", bot.endpoint, *options)
        assert await asyncio.to_thread(bridge.finish, pcm(TALK)) == ["1", "明日の天気"]
    transcribe, start, *sound = requests[0]
    assert Transcribe.from_event(transcribe).language == "ja"
    assert AudioStart.from_event(start) == AudioStart(rate=RATE, width=2, channels=1)
    assert sum(AudioChunk.from_event(chunk).seconds for chunk in sound) > len(HELLO) / RATE
    assert requests[0] == requests[1] != requests[2]


async def test_a_wyoming_server_that_is_down_or_hangs_is_given_up_on():
    recognise = WyomingRecogniser(
        [], f"127.0.0.1:{(port := free_port())}", patience=0, timeout=0.05
    )
    with pytest.raises(EngineError, match="ConnectionRefused"):
        await collected(recognise(Speech()))
    async with wyoming_server(port, []):
        with pytest.raises(EngineError, match="Timeout"):
            await collected(recognise(Speech()))


def test_pocketsphinx_sends_partials_and_then_a_final(practice):
    practice.client.subscribe(watch=True)
    command = [sys.executable, CLIENTS / "sphinx.py", practice.endpoint]
    output = subprocess.check_output(command, input=pcm(STORY) + pcm(PAUSE), timeout=5 * PATIENCE)
    assert output.decode().splitlines()[1:] == ["Once upon a time there was a robot."]
    partials = []
    while not (message := practice.client.next_push(PATIENCE).message).final:
        partials.append(message)
    assert len({partial.text for partial in partials}) > 2
    assert partials[-1].id == message.id


def test_pocketsphinx_waits_out_a_pause_in_an_unfinished_turn(start_bot):
    plugin = """
from dialogue import Understanding, hook
@hook
def refine(turn):
    return Understanding(finished=0.9 if "story" in turn.text else 0.1)
"""
    bot = start_bot('languages = ["en"]\n[plugins.judge]\nfile = "judge.py"', {"judge.py": plugin})
    command = [sys.executable, CLIENTS / "sphinx.py", bot.endpoint]
    output = subprocess.check_output(command, input=pcm(TALK), timeout=5 * PATIENCE).decode()
    [heard] = [line for line in output.splitlines() if line.startswith(">")]
    assert "how are you" in heard and "story" in heard


def test_what_whisper_makes_up_is_dropped_and_what_was_said_is_kept():
    def sifted(text, confidence=0.8, no_speech=0.1):
        return sift(Hypothesis(text, confidence=confidence), no_speech, ignore=["Bye-bye"])

    for text in (
        "ご視聴ありがとうございました。",
        " Thanks for watching! Please subscribe.",
        "[Music]",
        "…",
        "bye bye",
    ):
        assert sifted(text) == NOTHING
    assert sifted("Thank you.", confidence=0.3, no_speech=0.9) == NOTHING
    assert sifted(" Thank you. (laughs)") == Hypothesis("Thank you.", confidence=0.8)
    assert sifted("ありがとうございました").text == "ありがとうございました"
    assert sifted("turn it on " * 30).confidence == 0


@pytest.mark.external
@pytest.mark.parametrize("bands", [80, 128])
def test_whispers_features_are_those_of_transformers(bands):
    from transformers import WhisperFeatureExtractor

    samples = np.pad(STORY, (0, 30 * RATE - len(STORY))).astype(np.float32)
    expected = WhisperFeatureExtractor(bands)(samples, sampling_rate=RATE).input_features[0]
    assert log_mel(samples, bands) == pytest.approx(expected, abs=1e-3)


@pytest.mark.external
def test_whisper_hears_both_languages_in_files(practice, start_bridge, tmp_path):
    subprocess.run(["espeak-ng", "-v", "ja", "-w", tmp_path / "ja.wav", "おはようございます"])
    (tmp_path / "hiss.wav").write_bytes(encoded(HISS, RATE))
    files = tmp_path / "ja.wav", tmp_path / "hiss.wav", CLIPS / "story.ogg"
    bridge = start_bridge("whisper", practice.endpoint, *files)
    assert bridge.finish()[1:] == ["Once upon a time there was a robot."]
    assert "> おはようございます" in bridge.notes


@pytest.mark.external
def test_whisper_from_a_folder_answers_a_stream_before_it_ends(practice, start_bridge, tmp_path):
    from huggingface_hub import snapshot_download

    folder = snapshot_download("openai/whisper-tiny", allow_patterns=["*.json", "*.safetensors"])
    model = shutil.copytree(folder, tmp_path / "tiny")
    bridge = start_bridge("whisper", practice.endpoint, "--model", model, "--json")
    bridge.write(pcm(TALK))
    replies = [json.loads(bridge.reply()) for _ in range(2)]
    assert [r["understanding"]["labels"]["intent"]["name"] for r in replies] == ["greet", "story"]
    assert bridge.finish() == []


@pytest.mark.external
def test_whisper_by_itself_says_nothing_for_silence_and_hiss():
    for lang in ("ja", "en"):
        whisper = Whisper([lang], "openai/whisper-tiny")
        assert [whisper.transcribe(pcm(sound)) for sound in (PAUSE, HISS / 5)] == [NOTHING] * 2
