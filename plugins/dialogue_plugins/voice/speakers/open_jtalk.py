"""Open JTalk, with the Japanese voice that comes with it."""

import asyncio
import os
from concurrent.futures import ThreadPoolExecutor

from dialogue_plugins.voice.interfaces import EngineError, Sound


class OpenJTalk:
    def __init__(self) -> None:
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # It imports ONNX Runtime.
        import pyopenjtalk

        self._tts = pyopenjtalk.tts
        self._thread = ThreadPoolExecutor(1)

    async def __call__(self, text: str, lang: str) -> Sound:
        try:
            samples, rate = await asyncio.wrap_future(self._thread.submit(self._tts, text))
        except RuntimeError as error:
            raise EngineError(f"Open JTalk failed: {error}") from None
        # Its peaks can pass what 16 bits hold.
        gain = 30_000 / abs(samples).max(initial=30_000)
        return Sound((samples * gain).astype("<i2").tobytes(), rate)
