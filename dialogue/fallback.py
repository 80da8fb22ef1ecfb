"""What the bot says when no plugin does."""

from typing import Literal

from dialogue.config import Config
from dialogue.turn import Response

Reason = Literal["unknown", "unclear", "failed"]

_DEFAULTS = {
    "unknown": {
        "ja": "すみません、よく分かりませんでした。別の言い方でお願いできますか？",
        "en": "Sorry, I didn't understand that. Could you put it another way?",
    },
    "unclear": {
        "ja": "すみません、よく聞き取れませんでした。もう一度お願いします。",
        "en": "Sorry, I didn't catch that. Could you say it again?",
    },
    "failed": {
        "ja": "すみません、こちらで問題が起きてしまいました。",
        "en": "Sorry, something went wrong on my side.",
    },
}


def fallback(config: Config, reason: Reason, lang: str) -> Response:
    texts = _DEFAULTS[reason] | getattr(config.fallback, reason)
    return Response(text=texts.get(lang, texts["en"]))
