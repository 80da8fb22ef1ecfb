"""What the bot says when no plugin does."""

from dialogue.api.values import Outcome, Response, Turn
from dialogue.config import Config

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
    "unsaved": {
        "ja": "すみません、結果を保存できませんでした。処理は済んでいる可能性があります。",
        "en": "Sorry, I couldn't save the result of that. It may have been done all the same.",
    },
    "late": {"ja": "（{ago}前に届くはずのお知らせです）", "en": "(This was due {ago} ago.)"},
}
_UNITS = ((86400, "days", "日"), (3600, "hours", "時間"), (60, "minutes", "分"))


def fallback(config: Config, turn: Turn, unclear: bool, failed: bool) -> Response:
    if turn.event:  # Nobody spoke, so there is nothing to apologise for.
        return Response(text="")
    return apology(config, turn, "unclear" if unclear else "failed" if failed else "unknown")


def apology(config: Config, turn: Turn, reason: str) -> Response:
    outcome: Outcome = "missed" if reason == "unclear" else "declined"
    return Response(text=phrase(config, reason, turn.lang), outcome=outcome)


def lateness(config: Config, lang: str, seconds: float) -> str:
    size, english, japanese = next(unit for unit in _UNITS if seconds >= 2 * unit[0])
    count = int(seconds // size)
    ago = f"{count}{japanese}" if lang == "ja" else f"{count} {english}"
    return phrase(config, "late", lang).replace("{ago}", ago)


def phrase(config: Config, name: str, lang: str) -> str:
    texts: dict[str, str] = _DEFAULTS[name] | getattr(config.fallback, name)
    return texts.get(lang, texts["en"])
