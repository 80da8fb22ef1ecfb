"""What the bot says when no plugin does."""

from dialogue.config import Config
from dialogue.turn import Response, Turn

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


def fallback(config: Config, turn: Turn, unclear: bool, failed: bool) -> Response:
    if turn.event:  # Nobody spoke, so there is nothing to apologise for.
        return Response(text="")
    reason = "unclear" if unclear else "failed" if failed else "unknown"
    texts = _DEFAULTS[reason] | getattr(config.fallback, reason)
    return Response(text=texts.get(turn.lang, texts["en"]))
