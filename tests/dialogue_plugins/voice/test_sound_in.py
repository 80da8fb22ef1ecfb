"""Sound as it arrives: from the sound card, at any rate, and at the wrong one."""

import os
import shutil
import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pytest
import soxr
from hypothesis import given, settings
from hypothesis import strategies as st

from dialogue_plugins.voice import RATE, Sound, resampling
from dialogue_plugins.voice.resampling import PaceCheck, Resampler
from tests.bots import PATIENCE, dialogue, eventually
from tests.dialogue_plugins.asr.conftest import CLIPS
from tests.dialogue_plugins.voice.conftest import ENGINES, STORY, voice_config


@settings(max_examples=20)
@given(st.sampled_from([8000, 11_025, 16_000, 44_100, 48_000]), st.integers(50, 5000))
def test_sound_is_resampled_alike_however_it_is_cut_up(rate, size):
    sound, resampler = soxr.resample(STORY // 2, RATE, rate), Resampler(rate)
    pieces = [resampler.add(sound[n : n + size].tobytes()) for n in range(0, len(sound), size)]
    samples, whole = np.frombuffer(b"".join(pieces), "<i2"), soxr.resample(sound, rate, RATE)
    assert len(whole) - len(samples) <= 0.08 * RATE
    assert abs(samples - whole[: len(samples)]).max() < 10


@pytest.mark.parametrize(
    ("true_rate", "named"), [(48_000, [48_000]), (8000, [8000]), (16_000, []), (900_000, [])]
)
def test_sound_at_another_rate_than_it_claims_is_reported_once(monkeypatch, true_rate, named):
    check, troubles = PaceCheck(), []
    for tick in range(1, 500):
        monkeypatch.setattr(resampling, "time", SimpleNamespace(monotonic=(tick / 50).__float__))
        troubles += filter(None, [check.add(Sound(bytes(true_rate // 25), 16_000))])
    assert [int(trouble.text.split()[4]) for trouble in troubles] == named


def test_with_no_microphone_the_command_says_so_and_fails(tmp_path):
    (config := tmp_path / "bot.toml").write_text(voice_config('microphone = "no such device"'))
    result = dialogue("run", config, "--voice")
    assert result.returncode == 2
    assert b"There is no microphone" in result.stderr or b"needs PortAudio" in result.stderr


@pytest.mark.external
@pytest.mark.skipif(not shutil.which("pulseaudio"), reason="its virtual devices are the sound card")
def test_the_sound_card_hears_and_speaks(tmp_path):
    (config := tmp_path / "bot.toml").write_text(voice_config("", f"engine = '{ENGINES}:Sphinx'"))
    socket = tmp_path / "pulse.sock"
    env = os.environ | {"PULSE_SERVER": f"unix:{socket}", "HOME": str(tmp_path)}
    env |= {"PULSE_SOURCE": "room.monitor", "PULSE_SINK": "out", "XDG_RUNTIME_DIR": str(tmp_path)}
    modules = ["null-sink sink_name=room", "null-sink sink_name=out"]
    modules += [f"native-protocol-unix socket={socket} auth-anonymous=1"]
    (tmp_path / ".asoundrc").write_text("pcm.!default { type pulse }")
    started = []

    def start(*command):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        started.append(subprocess.Popen(command, env=env, **pipes))
        return started[-1]

    try:
        start("pulseaudio", "-n", "--exit-idle-time=-1", *(f"--load=module-{m}" for m in modules))
        eventually(socket.exists)
        bot = start(sys.executable, "-m", "dialogue", "run", config, "--voice")
        assert bot.stdout.readline().startswith(b"Listening")
        recorder = start("parec", "--device=out.monitor", "--raw")
        start("paplay", "--device=room", CLIPS / "story.ogg").wait(PATIENCE)
        assert b"tell me a story\n" in (line.removeprefix(b"> ") for line in bot.stdout)
        eventually(lambda: any(recorder.stdout.read(4096)))
    finally:
        for process in reversed(started):
            process.terminate()
            process.communicate()


@pytest.mark.skipif(sys.platform != "linux", reason="it counts threads in /proc")
def test_the_voice_detector_starts_no_threads_and_limits_no_other_library():
    code = """
import os
from dialogue_plugins.voice.detector import VoiceDetector
before = os.listdir("/proc/self/task")
VoiceDetector()(bytes(1024))
assert os.listdir("/proc/self/task") == before and "OMP_THREAD_LIMIT" not in os.environ
"""
    subprocess.run([sys.executable, "-c", code], check=True)
