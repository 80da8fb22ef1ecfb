"""Pipecat's half of versus_pipecat.py: its default turn-taking, with each reply read from stdin."""

import asyncio
import os
import struct
import sys
from pathlib import Path

os.environ |= {"ORT_DISABLE_TELEMETRY": "1", "HF_HUB_OFFLINE": "1"}

from pipecat.audio.vad.silero import SileroVADAnalyzer
from pipecat.frames import frames
from pipecat.pipeline.pipeline import Pipeline
from pipecat.pipeline.runner import PipelineRunner
from pipecat.pipeline.task import PipelineParams, PipelineTask
from pipecat.processors.aggregators.llm_context import LLMContext
from pipecat.processors.aggregators.llm_response_universal import (
    LLMContextAggregatorPair,
    LLMUserAggregatorParams,
)
from pipecat.processors.frame_processor import FrameProcessor
from pipecat.services.piper.tts import PiperTTSService
from pipecat.services.whisper.stt import WhisperSTTService
from pipecat.transports.base_input import BaseInputTransport
from pipecat.transports.base_output import BaseOutputTransport
from pipecat.transports.base_transport import TransportParams

PARAMS = TransportParams(audio_in_enabled=True, audio_out_enabled=True)


class Input(BaseInputTransport):
    async def start(self, frame):
        await super().start(frame)
        await self.set_transport_ready(frame)
        self.create_task(self._read())

    async def _read(self):
        while True:
            kind, length = struct.unpack(">BH", await self.reader.readexactly(3))
            payload = await self.reader.readexactly(length)
            if kind == 0x12:
                await self.push_audio_frame(frames.InputAudioRawFrame(payload, 16_000, 1))


class Output(BaseOutputTransport):
    async def start(self, frame):
        await super().start(frame)
        await self.set_transport_ready(frame)

    async def write_audio_frame(self, frame):
        self.writer.write(struct.pack(">BH", 0x10, len(frame.audio)) + frame.audio)
        await asyncio.sleep(len(frame.audio) / 16_000)
        return True


class Replier(FrameProcessor):
    reply = ""

    def read(self):
        self.reply = sys.stdin.readline().strip()

    async def process_frame(self, frame, direction):
        await super().process_frame(frame, direction)
        if isinstance(frame, frames.LLMContextFrame):
            await self.push_frame(frames.LLMFullResponseStartFrame())
            await self.push_frame(frames.LLMTextFrame(self.reply))
            await self.push_frame(frames.LLMFullResponseEndFrame())
        else:
            await self.push_frame(frame, direction)


async def main(port, model, voice):
    stt = WhisperSTTService(settings=WhisperSTTService.Settings(model=model))
    tts = PiperTTSService(
        download_dir=Path(voice).parent, settings=PiperTTSService.Settings(voice=Path(voice).stem)
    )
    user, assistant = LLMContextAggregatorPair(
        LLMContext(), user_params=LLMUserAggregatorParams(vad_analyzer=SileroVADAnalyzer())
    )
    source, replier, sink, calls = Input(PARAMS), Replier(), Output(PARAMS), asyncio.Queue()
    asyncio.get_running_loop().add_reader(0, replier.read)
    async with await asyncio.start_server(lambda *call: calls.put_nowait(call), "127.0.0.1", port):
        source.reader, sink.writer = await calls.get()
        task = PipelineTask(
            Pipeline([source, stt, user, replier, tts, sink, assistant]),
            params=PipelineParams(audio_in_sample_rate=16_000, audio_out_sample_rate=8000),
        )
        await PipelineRunner().run(task)


asyncio.run(main(*sys.argv[1:]))
