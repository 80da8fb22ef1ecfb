"""What a column's header says about it, in the words that offices use."""

import re
import unicodedata
from typing import NamedTuple

from dialogue_models.data.languages import LANGUAGE_NAMES

_NOUNS = {
    "text": "question query utterance sentence example message phrase inquiry enquiry prompt "
    "質問 問い合わせ 問合せ 問合わせ 問い合せ 発話 例文 設問 疑問 問い 相談",
    "phrasings": "phrasing rephrasing paraphrase variant variation wording alternative ways "
    "言い方 言い換え 言換え 言い回し 聞き方 別表現 バリエーション",
    "response": "answer response reply replies 回答 応答 返答 返事 答え 解答",
    "lang": "lang language locale 言語",
    "intent": "intent label 意図 インテント ラベル",
    "category": "category categories subcategory section topic genre tag "
    "カテゴリ カテゴリー 分類 区分 分野 ジャンル タグ",
    "status": "status visibility ステータス 状態 公開状況 公開範囲",
    "ignore": "id no number note comment memo remark date updated modified created author owner "
    "source url link 番号 項番 連番 備考 メモ コメント 日 日付 日時 者 担当 課 部署 出典 リンク",
}
_WHOLE_HEADERS = {
    **dict.fromkeys(["q", "text", "問", "文", "文章", "テキスト", "入力"], "text"),
    **dict.fromkeys(["a", "答"], "response"),
    "": "ignore",
}


def _any_of(words: str) -> str:
    return "|".join(rf"\b{w}s?\b" if w.isascii() else w for w in words.split())


# Both languages end a compound with its noun: 質問カテゴリ is a category, and "answer date" a date.
_FILLER = r"(?: ?(?:text|body|テキスト|内容|本文|事項|文|例|欄|名))*"
_ENDINGS = {kind: re.compile(f"(?:{_any_of(words)}){_FILLER}$") for kind, words in _NOUNS.items()}
_MENTIONS = {kind: re.compile(_any_of(_NOUNS[kind])) for kind in ("response", "text")}
_FURTHER = re.compile(
    _any_of(f"{_NOUNS['phrasings']} alt alternate other similar 別の 別案 類似 他の")
)
_LANGUAGE = re.compile(f"({_any_of(' '.join(LANGUAGE_NAMES))})[版訳]?の?")
_ASIDE = re.compile(r"[(<\[【][^()<>\[\]【】]*[)>\]】]|※.*")
_LONGEST = 60


class Header(NamedTuple):
    kind: str | None
    """A key of `_NOUNS`, if the header ends in one of its words."""
    lang: str | None = None
    plain: bool = False
    """It is only the usual word, with at most a language and a number."""
    mention: str | None = None
    """`text` or `response`, if it has no kind but holds one of their words, as 質問の概要 does."""


def read_header(cell: str) -> Header:
    if len(cell) > _LONGEST:
        return Header(None)
    name = re.sub("(?<=[a-z])(?=[A-Z])", " ", unicodedata.normalize("NFKC", cell)).lower()
    name = re.sub(r"[\d_\s]+|(?<=[a-z])(?=[^ -~])|(?<=[^ -~])(?=[a-z])", " ", name)
    named = _LANGUAGE.search(name)
    lang = LANGUAGE_NAMES.get(named[1]) if named else None
    name = _LANGUAGE.sub(" ", name)
    whole = _words(name)
    head = _words(re.split(r"\b(?:of|for|to|in)\b", _words(_ASIDE.sub(" ", name)) or whole)[0])
    kind = next((kind for kind, ending in _ENDINGS.items() if ending.search(head)), None)
    if head in _WHOLE_HEADERS and (head or not named):
        kind = _WHOLE_HEADERS[head]
    mention = next((kind for kind, words in _MENTIONS.items() if words.search(whole)), None)
    if (kind or mention) in ("text", "phrasings") and _FURTHER.search(whole):
        kind = None if mention == "response" else "phrasings"
    usual = whole.removesuffix(" in").lstrip("おご")
    plain = usual in _WHOLE_HEADERS or (kind is not None and bool(_ENDINGS[kind].match(usual)))
    return Header(kind, lang, plain, None if kind else mention)


def _words(name: str) -> str:
    # Japanese headers are often spaced out to fill their cell, as in 質　問.
    return re.sub("(?<=[^ -~]) (?=[^ -~])", "", " ".join(re.findall(r"\w+", name)))
