"""Sound from files or stdin."""

import io
import wave
from collections.abc import AsyncIterator, Sequence
from pathlib import Path

import numpy as np
import soundfile
from numpy.typing import NDArray

from dialogue import UserError
from dialogue_plugins.asr.streams import Chunks
from dialogue_plugins.voice.interfaces import RATES, Sound

_SAMPLES = {1: ("u1", 128, 2**7), 2: ("<i2", 0, 2**15), 4: ("<i4", 0, 2**31)}
"""By a sample's bytes: its type, its value in silence, and its greatest swing."""


def open_file(path: Path) -> soundfile.SoundFile:
    try:
        path.open("rb").close()  # For a clearer cause than libsndfile gives.
        file = soundfile.SoundFile(path)
    except OSError as error:
        raise UserError(f"Can't read {path}: {error.strerror}") from None
    except (soundfile.SoundFileError, TypeError):
        raise UserError(f"{path} is not WAV, FLAC, Ogg or MP3. Raw PCM goes on stdin.") from None
    if file.samplerate not in RATES:
        file.close()
        raise UserError(f"{path} claims a rate of {file.samplerate} Hz.")
    return file


async def from_files(paths: Sequence[Path], pause: float) -> AsyncIterator[Sound]:
    """With a pause after each, so that no utterance spans two."""
    for path in paths:
        with open_file(path) as file:
            try:
                while len(block := file.read(8192, dtype="float32", always_2d=True)):
                    yield _mono(block, file.samplerate)
            except soundfile.SoundFileError as error:
                raise UserError(f"{path} is damaged: {error}") from None
            yield Sound(bytes(2 * int((pause + 0.5) * file.samplerate)), file.samplerate)


async def from_stream(chunks: Chunks, rate: int) -> AsyncIterator[Sound]:
    """Raw 16-bit mono at `rate`, or whatever a WAV header says: arecord writes one by default."""
    data = b""
    while len(data) < 4096 and (chunk := await anext(chunks, b"")):
        data += chunk
    if data.startswith((b"fLaC", b"OggS", b"ID3")):
        raise UserError("Stdin takes only WAV or raw PCM. Give a compressed file as an argument.")
    width, channels = 2, 1
    if data.startswith(b"RIFF"):
        width, channels, rate, data = _read_header(data)
    dtype, silence, swing = _SAMPLES[width]
    while True:
        whole = len(data) - len(data) % (width * channels)
        samples = np.frombuffer(data[:whole], dtype).astype(float).reshape(-1, channels)
        yield _mono((samples - silence) / swing, rate)
        if not (chunk := await anext(chunks, b"")):
            return
        data = data[whole:] + chunk


def _read_header(data: bytes) -> tuple[int, int, int, bytes]:
    # A writer to a pipe can't know the length, so the header's is replaced by the greatest.
    stream = io.BytesIO(b"RIFF\xff\xff\xff\xff" + data[8:])
    try:
        with wave.open(stream) as wav:
            width, channels, rate = wav.getsampwidth(), wav.getnchannels(), wav.getframerate()
        if width in _SAMPLES and rate in RATES:
            return width, channels, rate, stream.read()
    except (wave.Error, EOFError, RuntimeError):
        pass
    raise UserError("The WAV on stdin is not plain PCM. Record with: arecord -f S16_LE -r 16000")


def _mono(block: NDArray[np.floating], rate: int) -> Sound:
    """`block` is samples by channels, from -1 to 1."""
    samples = np.nan_to_num(block).clip(-1, 1).mean(axis=1)
    return Sound((samples * 32767).astype("<i2").tobytes(), rate)
