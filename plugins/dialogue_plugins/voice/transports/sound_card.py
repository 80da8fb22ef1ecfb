"""This machine's microphone and loudspeaker, through PortAudio."""

import asyncio
from collections.abc import AsyncIterator, Iterator
from contextlib import ExitStack, closing, contextmanager
from typing import Any

from dialogue import UserError, require_extra
from dialogue.bot import Bot
from dialogue_plugins.voice.interfaces import Sound
from dialogue_plugins.voice.plugin import calls_of
from dialogue_plugins.voice.settings import VoiceSettings
from dialogue_plugins.voice.transports.terminal import Terminal, note

_PATIENCE = 5
"""Seconds in which a working microphone gives some sound, and some that isn't all zeros."""


class SoundCard(Terminal):
    def __init__(self, settings: VoiceSettings, as_json: bool = False) -> None:
        """Raises `UserError` if a device is missing. Nothing is recorded until `talk`."""
        require_extra("voice", "sounddevice")
        try:
            import sounddevice
        except OSError:
            raise UserError(
                "The sound card needs PortAudio. On Debian or Ubuntu: apt install libportaudio2"
            ) from None
        self._library = sounddevice
        self._microphone = self._find(settings.microphone, "input", "microphone")
        self._loudspeaker = self._find(settings.loudspeaker, "output", "loudspeaker")
        self._recorded = asyncio.Queue[bytes]()
        self._unplayed = bytearray()
        super().__init__(self._record(), as_json, self._loudspeaker["samplerate"])

    def _find(self, name: str | int | None, kind: str, setting: str) -> dict[str, Any]:
        try:
            device = self._library.query_devices(name, kind)
        except (ValueError, self._library.PortAudioError):
            found = [d["name"] for d in self._library.query_devices() if d[f"max_{kind}_channels"]]
            choice = f"Set [plugins.voice] {setting} to one of: {'; '.join(found)}"
            raise UserError(
                f"There is no {setting}{'' if name is None else f' that is just `{name}`'}. "
                + (choice if found else "Connect one, or talk through the chat page with --http.")
            ) from None
        # Its own rate, since a device may refuse any other.
        return {"device": device["index"], "samplerate": int(device["default_samplerate"])}

    async def talk(self, bot: Bot, session: str) -> None:
        calls = calls_of(bot)
        with self._open():
            note("Listening. Ctrl-C quits.")
            await calls.answer(self, session, endless=True, barge_in=calls.settings.headset)

    @contextmanager
    def _open(self) -> Iterator[None]:
        loop = asyncio.get_running_loop()

        def record(data: Any, *_: object) -> None:
            loop.call_soon_threadsafe(self._recorded.put_nowait, bytes(data))

        def fill(data: Any, *_: object) -> None:
            pcm = self._unplayed[: len(data)]
            del self._unplayed[: len(pcm)]
            data[:] = bytes(pcm).ljust(len(data), b"\0")

        with ExitStack() as stack:
            for name, stream, device, callback in (
                ("microphone", self._library.RawInputStream, self._microphone, record),
                ("loudspeaker", self._library.RawOutputStream, self._loudspeaker, fill),
            ):
                block = {"blocksize": device["samplerate"] // 50, "latency": 0.04}
                try:
                    opened = stream(**device, **block, channels=1, dtype="int16", callback=callback)
                    stack.enter_context(closing(opened)).start()
                except self._library.PortAudioError as error:
                    raise UserError(f"Can't open the {name}: {error.args[0]}") from None
            yield

    async def play(self, pcm: bytes) -> None:
        self._unplayed += pcm

    async def _record(self) -> AsyncIterator[Sound]:
        mute_for = 0.0
        while True:
            try:
                async with asyncio.timeout(_PATIENCE):
                    sound = Sound(await self._recorded.get(), self._microphone["samplerate"])
            except TimeoutError:
                raise UserError("The microphone has stopped. Was it unplugged?") from None
            mute_for = -float("inf") if any(sound.pcm) else mute_for + sound.seconds
            if mute_for > _PATIENCE:
                note("The microphone gives only silence. Is it muted, and may this program use it?")
                mute_for = -float("inf")
            yield sound
