"""JMultiWOZ and ASDC as examples. They have no spans, but their values are typed tidily."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from dialogue_models.reader.labels import Act, Kind
from dialogue_models.reader.rebuild.examples import (
    ANY_ACT,
    Example,
    Part,
    acts,
    read_rows,
    split_parts,
)
from dialogue_models.reader.rebuild.speech import corpus_fields

_N = r"[\d一二三四五六七八九十]+"
_VALUES: dict[Kind, re.Pattern[str]] = {
    "date": re.compile(rf"(\d+年)?({_N}月の?{_N}日|\d+[/／]\d+日?)|(?<![\d泊])\d\d日(?!間)"),
    "time": re.compile(
        rf"(午前|午後|朝|夜|夕方)?の?(\d+[:：]\d\d分?|(?!一時){_N}時(?!間)({_N}分|半)?)(?<!の)"
    ),
    "people": re.compile(rf"(大人|子供|子ども)?{_N}[人名](?![旅当あ前])様?"),
    "duration": re.compile(rf"{_N}泊({_N}日)?|{_N}(日間|時間)"),
    "number": re.compile(r"\d[\d,万千]*円"),
}
_MAYBE_VALUE = re.compile(
    r"\d+\S?|[一二三四五六七八九十]+[万千人名月日時分]円?|明後?日|今日|来[週月]|.曜日?|ひとり|ふたり"
)
_SENTENCE = re.compile(r"[^。？?！!]+[。？?！!]*")
_ASKS = re.compile(r"([?？]|か。?)$")
_OPEN_QUESTIONS = ("hotel", "mul_req_01")
_WISH = re.compile(r"([^。]*(?:ホテル|宿|旅館|部屋))(?:が[い良]いです|です|を探しています)?。?")
_NOT_AN_ANSWER = acts("question", "other")


def _marked(text: str, texts: dict[str, str], sure: bool = True) -> tuple[Part, ...]:
    """`texts` are text fields' values, which may have been said in an earlier turn."""
    marks = [
        (start, start + len(value), Part("", "text", field))
        for field, value in sorted(texts.items(), key=lambda item: -len(item[1]))
        if (start := text.find(value)) >= 0
    ]
    for kind, pattern in _VALUES.items():
        part = Part("", kind, kind.replace("number", "quantity"), unlabelled=not sure)
        for match in pattern.finditer(text):
            marks.append((match.start() + match[0].startswith("の"), match.end(), part))
    marks += [(*match.span(), Part("", unlabelled=True)) for match in _MAYBE_VALUE.finditer(text)]
    return split_parts(text, marks)


def _last_sentence(text: str) -> str:
    sentences = _SENTENCE.findall(text.strip())
    return str(sentences[-1]).strip() if sentences else ""


def jmultiwoz(data: Path) -> Iterator[Example]:
    fields = corpus_fields()
    for row in read_rows(data, "jmultiwoz", "ja"):
        for turn in row["turns"]:
            if turn["speaker"] != "user" or not turn["text"].strip():
                continue
            calls = turn.get("calls", [])
            texts = {
                fields[slot]: value.strip()
                for call in calls
                for slot, value in call["arguments"].items()
                if slot in fields and isinstance(value, str)
            }
            parts = _marked(turn["text"], texts)
            if any(call["name"].startswith("Book") for call in calls) and len(parts) > 1:
                allowed = acts("inform")
            elif any(part.unlabelled or part.kind not in (None, "text") for part in parts):
                allowed = _NOT_AN_ANSWER | ({"inform"} if "天" not in turn["text"] else set())
            else:
                allowed = _NOT_AN_ANSWER if calls else ANY_ACT - {"inform"}
            yield Example("ja", "", parts, allowed, requests_labelled=allowed == {"inform"})


def asdc(data: Path) -> Iterator[Example]:
    """Each user's turn, after the agent's last sentence."""
    for row in read_rows(data, "asdc-exchanges", "ja"):
        if row["kind"].endswith("talk"):  # Its speakers are mislabelled.
            continue
        nothing = {"speaker": "agent", "text": ""}
        for before, turn in zip([nothing, *row["turns"]], row["turns"], strict=False):
            if (before["speaker"], turn["speaker"]) == ("agent", "user") and turn["text"].strip():
                text = turn["text"].replace("\n", "")
                polar = row["kind"].startswith("yn_")
                parts = _marked(text, {}, sure=False)
                if row["kind"] in _OPEN_QUESTIONS and (wish := _WISH.fullmatch(text)):
                    parts = split_parts(
                        text, [(*wish.span(1), Part("", "text", "request", answers=True))]
                    )
                yield Example(
                    "ja",
                    _last_sentence(before["text"]),
                    parts,
                    _asdc_acts(row, text),
                    frozenset({"people"} if polar else {"people", "date", "text"}),
                    requests_labelled=polar and len(text) < 20,
                )


def _asdc_acts(row: dict[str, Any], text: str) -> frozenset[Act]:
    meta = row.get("meta") or {}
    answer = meta.get("instruction") or meta.get("answer_type")
    if answer == "NYNN":
        return acts("question") if _ASKS.search(text) else ANY_ACT - {"yes"}
    if not row["kind"].startswith("yn_"):
        return ANY_ACT
    if answer == "NO" or text.startswith("いいえ"):
        return acts("no") if re.match("い[いえや]", text) else acts("no", "inform", "unknown")
    if row["kind"] == "yn_add":  # A yes with a condition is no plain yes.
        return (
            acts("yes", "inform", "no") if re.search("でも|ただ|けど|が、", text) else acts("yes")
        )
    return acts("yes") if re.match("はい|ええ|うん|そう", text) else acts("yes", "inform", "other")
