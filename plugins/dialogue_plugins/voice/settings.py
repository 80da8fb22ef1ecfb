"""The config's `[plugins.voice]` table."""

from typing import Annotated, Literal

from pydantic import ConfigDict, Field, IPvAnyNetwork

from dialogue import OneOrMany, Settings

Phrase = Literal["greeting", "wait", "silence", "goodbye", "noise", "deaf", "failed", "busy"]
Peers = Annotated[list[IPvAnyNetwork], OneOrMany]
"""The machines that may connect, besides this one."""

PHRASES: dict[Phrase, dict[str, str]] = {
    "greeting": {
        "en": "Hello. How can I help?",
        "ja": "お電話ありがとうございます。ご用件をどうぞ。",
    },
    "wait": {"en": "One moment, please.", "ja": "少々お待ちください。"},
    "silence": {"en": "Are you still there?", "ja": "もしもし、聞こえますか？"},
    "goodbye": {"en": "I'll leave it there. Goodbye.", "ja": "それでは、失礼いたします。"},
    "noise": {
        "en": "It's hard to hear you. Could you say that briefly, somewhere quieter?",
        "ja": "お声が聞き取りにくいようです。静かな場所で、短くお話しください。",
    },
    "deaf": {
        "en": "Sorry, my speech recognition isn't working.",
        "ja": "申し訳ありません。ただいま音声を認識できません。",
    },
    "failed": {"en": "Sorry, something went wrong.", "ja": "申し訳ありません。問題が起きました。"},
    "busy": {
        "en": "All lines are busy. Please try again later.",
        "ja": "ただいま混み合っております。しばらくしてからお試しください。",
    },
}


class Engine(Settings):
    """Its other keys are the engine's own."""

    model_config = ConfigDict(extra="allow")

    engine: str
    """A built-in engine's name, `module:name`, or `file.py:name`."""


class VoiceSettings(Settings):
    recogniser: Engine = Engine(engine="whisper")
    speakers: dict[str, Engine] = {}
    """By language. Japanese has Open JTalk and English Piper, unless they are named here."""
    lang: str | None = None
    """The language that callers speak, if there is only one."""
    pause: float | None = Field(default=None, ge=0.1, le=30)
    """Seconds of silence that end a turn, in place of the bot's judgement."""
    silence: float = Field(default=7, ge=0)
    """Seconds before asking again. 0 is never."""
    slow: float = Field(default=1.2, gt=0)
    """Seconds that a reply may take before the bot says to wait."""
    headset: bool = False
    """The sound card's microphone can't hear its speaker, so the user may interrupt."""
    microphone: str | int | None = None
    loudspeaker: str | int | None = None
    audiosocket: str | None = None
    """HOST:PORT on which to take Asterisk's calls."""
    allow: Peers = []
    calls: int = Field(default=4, ge=1)
    """Conversations at once."""
    longest_call: float = Field(default=1800, gt=0)
    """Seconds after which the bot ends a call by telephone or from the page."""
    phrases: dict[Phrase, dict[str, str]] = {}

    def phrase(self, name: Phrase, lang: str) -> str:
        """Empty in a language that has none."""
        return (PHRASES[name] | self.phrases.get(name, {})).get(lang, "")
