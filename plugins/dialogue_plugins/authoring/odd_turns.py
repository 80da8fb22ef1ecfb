"""Playing odd turns to one plugin in a real bot, and noting what it does with each."""

import asyncio
import re
from dataclasses import dataclass
from typing import Any

from structlog.testing import capture_logs

from dialogue.bot import Bot
from dialogue.client import AsyncClient
from dialogue.config import Config
from dialogue.messages import Parsed, Reply

TEXTS = {
    "a greeting": "hello",
    "an English command": "Set a timer for 5 minutes, please.",
    "a Japanese command": "5分のタイマーをかけて",
    "one character": "a",
    "punctuation alone": "？！…",
    "mixed scripts and spaces": "  明日 の Beatles\u3000ライブ ",
    "half and full width": "ｶﾞｷﾞ ＡＢＣ１２３ ㈱ ㍿ \ufdfa",
    "emoji and rare kanji": "👨\u200d👩\u200d👧 𠮷野家 🇯🇵",
    "combining marks": "か\u3099 e\u0301 İ ß",
    "invisible characters": "\u200b\ufeff",
    "right-to-left text": "\u202eمرحبا שלום",
    "line breaks": "one\ntwo\r\n\tthree\u2028four",
    "control characters": "a\x00b \x1b[31m",
    "markup and templates": "<b>&amp;</b> [red] {{ 7 * 7 }} {0} %s ${x} =1+1 '\" \\",
    "a huge number": "-" + "9" * 400,
    "the longest word": "w" * 1000,
    "the longest sentence": "あいう漢字 and " * 100,
}
_NOW = 1_800_000_000.0


@dataclass
class Outcome:
    result: dict[str, Any]
    """All that a client or a later turn could see, except timings."""
    errors: list[str]
    bad_spans: bool


def play(config: Config) -> dict[str, Outcome]:
    """Each case's outcome. It stops early once the plugin has hung or died."""
    with capture_logs() as logs:
        return asyncio.run(_play(config, logs))


async def _play(config: Config, logs: list[Any]) -> dict[str, Outcome]:
    outcomes = {}
    async with (
        Bot(config, clock=lambda: _NOW, scratch=True) as bot,
        AsyncClient(bot.endpoint, session="check", timeout=None) as client,
    ):
        for case, text in (*TEXTS.items(), ("an unknown event", "")):
            logs.clear()
            answers: list[Parsed | Reply] = [await client.parse(text)] if text else []
            if not text:
                answers.append(await client.event("unheard_of", {"list": [1.5, None]}, id=case))
            elif not answers[0].errors:
                answers.append(await client.say(text, id=case))
            result: dict[str, Any] = {"state": await bot.session_state(client.session)}
            for answer in answers:
                result |= answer.model_dump(exclude={"id", "timings", "errors"})
            # Only the log has an exception's message, at the end of its traceback.
            cause = "".join(log.get("exception", "") for log in logs).strip().rpartition("\n")[2]
            errors = [f"{error}. {cause:.200}".strip() for error in answers[-1].errors]
            outcomes[case] = Outcome(result, errors, any(_bad_spans(text, a) for a in answers))
            if any(re.search("took longer than|lost its process", error) for error in errors):
                break
    return outcomes


def _bad_spans(text: str, answer: Parsed | Reply) -> bool:
    starts = [token.start for token in answer.tokens] if isinstance(answer, Parsed) else []
    slots = answer.understanding.slots
    return starts != sorted(starts) or any(s.text != text[s.start : s.end] for s in slots)
