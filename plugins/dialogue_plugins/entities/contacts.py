"""Phone numbers and email addresses, typed or spoken."""

from collections.abc import Iterator
from typing import Literal

from dialogue.text import fold
from dialogue_plugins.entities.english import SMALL_WORDS
from dialogue_plugins.entities.found import Found
from dialogue_plugins.entities.patterns import by_word, either, follows, precedes, regex, rewrite
from dialogue_plugins.entities.spelling import find_runs, joined, spelled

PhoneState = Literal["complete", "partial", "invalid"]

# By calling code, the lengths of a number without its leading 0. The first prefix to match counts.
_PLANS: dict[str, dict[str, tuple[int, ...]]] = {
    "81": {"[26789]0|50": (10,), "[1-9]": (9,)},
    "1": {"[2-9]": (10,)},
    "44": {"800": (9, 10), "[1235789]": (10,)},
    "61": {"[23478]": (9,)},
    "64": {"2": (9, 10), "[34679]": (8,), "8": (9, 10)},
    "353": {"8": (9,), "1": (8,), "[24-79]": (8, 9)},
    "91": {"[1-9]": (10,)},
}
_CALLING_CODES = by_word(
    {"Asia/Tokyo|Japan": "81", "Europe/London": "44", "Australia": "61", "Europe/Dublin": "353"}
    | {"Pacific/Auckland": "64", "Asia/Kolkata|Asia/Calcutta": "91"}
)
_INTERNATIONAL = range(8, 16)

_EMAIL_WORDS = by_word(
    {"at|at sign|アットマーク|あっとまーく|アット": "@"}
    | {"dot|period|point|ドット|どっと|ピリオド": "."}
    | {"underscore|under score|アンダーバー|アンダースコア": "_", "plus|プラス": "+"}
    | {"dash|hyphen|ハイフン": "-", "コム": "com", "ネット": "net", "オルグ": "org"}
    | {"ジーメール|gメール|g mail": "gmail", "ヤフー": "yahoo", "ドコモ": "docomo"}
    | {"アイクラウド": "icloud", "ソフトバンク": "softbank", "アウトルック": "outlook"}
    | {"ホットメール": "hotmail", "イージーウェブ": "ezweb", "エグザンプル": "example"}
)
_EMAIL = r"[a-z\d_][a-z\d_%+'-]*+(?:\.[a-z\d_%+'-]++)*+@(?:[a-z\d][a-z\d-]*+\.)+[a-z]{2,}+"
_MORE_ADDRESS = r" (?:dot|underscore|dash) |ドット|[^\0-\x7f\u3000-\u9fff]"
_LEAD_IN = f"(?:{SMALL_WORDS}|email|e-mail|mail|address|use|try|sure|that's|thats)"


def phone_state(digits: str, lang: str, zone: str = "") -> PhoneState:
    """Whether a number is whole, or only a beginning.

    One without a calling code is taken to be from the country of the time zone or the language.
    """
    if digits.startswith("+"):
        code = next((code for code in _PLANS if digits.startswith(code, 1)), None)
        if not code:
            return _by_length(len(digits) - 1, tuple(_INTERNATIONAL))
        return _in_plan(digits[1 + len(code) :].removeprefix("0"), code)
    home = _CALLING_CODES.get(zone) or _CALLING_CODES.get(zone.partition("/")[0])
    if not digits.startswith("0"):
        return "invalid" if lang == "ja" else _in_plan(digits.removeprefix("1"), "1")
    codes = ["81"] if lang == "ja" else [home or "44", "44", "61"]
    states = (_in_plan(digits[1:], code) for code in codes)
    return next((state for state in states if state != "invalid"), "invalid")


def _in_plan(digits: str, code: str) -> PhoneState:
    for prefix, lengths in _PLANS[code].items():
        if regex(prefix).match(digits):
            return _by_length(len(digits), lengths)
    return "invalid" if digits else "partial"


def _by_length(length: int, lengths: tuple[int, ...]) -> PhoneState:
    return "complete" if length in lengths else "partial" if length < max(lengths) else "invalid"


def find_phones(text: str) -> Iterator[Found]:
    """Runs of digits, which may be only a piece of a number."""
    for run in find_runs(text):
        run = run[1:] if run[0].said in ("a", "i") else run
        digits = joined(run).replace("-", "")
        if digits.isdigit() and not precedes("[時人名日月円]|:\\d", text, run[-1].end):
            plus = follows(r"(?:[+＋]|\b[Pp]lus|プラス)[ (]?", text, run[0].start)
            yield Found("phone", run[0].start, run[-1].end, ("+" * plus + digits,))


def find_codes(text: str) -> Iterator[Found]:
    for run in find_runs(text):
        code = joined(run).upper()
        if len(run) == 1 and run[0].said in ("a", "i", "oh") and len(text.strip(" .")) > 2:
            continue
        # "It's a B 12" may or may not start with A.
        article = len(run) > 1 and text[run[0].start : run[0].end] == "a" and run[0].start > 0
        options = (code, code[1:]) if article and run[1].text != "-" else (code,)
        yield Found("code", run[0].start, run[-1].end, options)


def find_emails(text: str) -> Iterator[Found]:
    folded = fold(text, punctuation=True)
    typed = list(regex(rf"(?<![a-z\d_%+'.-]){_EMAIL}").finditer(folded.text))
    for match in typed:
        if not follows(_MORE_ADDRESS, folded.text, match.start()):
            yield Found("email", *folded.span(*match.span()), (match[0],))
    if not typed:
        yield from _spoken_emails(text)


def _spoken_emails(text: str) -> Iterator[Found]:
    signs = rf"(?<![a-z]){either(_EMAIL_WORDS)}(?![a-z])|(?=[ぁ-ヺ]){either(_EMAIL_WORDS)}"
    words = rewrite(fold(text, punctuation=True), signs, lambda sign: f" {_EMAIL_WORDS[sign[0]]} ")
    # Spelling drops the spaces beside kana, and would take a dot for a pause.
    heard = spelled(words.text.replace(" . ", " ! "))
    said = heard.text.replace("!", ".")
    word = rf"(?!{_LEAD_IN} (?![.@_+-]))[a-z\d]++"
    local = rf"(?<![a-z\d']){word}(?:(?: ?[._+-] ?| ){word}){{0,8}}"
    domain = r"[a-z\d]++(?:(?: ?- ?| )[a-z\d]++){0,2}(?: ?\. ?[a-z\d-]++)+"
    for match in regex(rf"{local} ?@ ?{domain}").finditer(said):
        address = match[0].replace(" ", "")
        cut_short = follows("[ァ-ヺー._+-] ?", said, match.start()) or precedes(
            r" ?\. ?[ァ-ヺ]", said, match.end()
        )
        readable = regex(_EMAIL).fullmatch(address) and not cut_short
        span = words.span(*heard.span(*match.span()))
        yield Found("email", *span, (address,) if readable else ())
