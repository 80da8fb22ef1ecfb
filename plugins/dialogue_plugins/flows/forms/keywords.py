"""The small words that steer a form in Japanese and English, whatever the classifier says.

`text` is as `dialogue.fold` leaves it, without case, punctuation or apostrophes; `raw` is as sent.
"""

import re
from typing import Literal

Verdict = Literal["yes", "no", "cancel", "wait"]


def _words(listing: str) -> set[str]:
    return {word.replace("_", " ") for word in listing.split()}


def _finder(words: set[str]) -> re.Pattern[str]:
    """Finds the longest of the words; English ones only whole."""
    ordered = sorted(words, key=len, reverse=True)
    english = "|".join(word for word in ordered if word.isascii())
    japanese = "|".join(word for word in ordered if not word.isascii())
    return re.compile(rf"\b(?:{english})\b|{japanese}", re.ASCII)


_YES = _words(
    """yes yeah yea yep yup y sure ok okay alright all_right right correct exactly absolutely
    definitely certainly of_course confirm confirmed go_ahead do_it book_it please_do
    no_problem why_not
    はい ええ うん そうです そうだ そうそう その通り もちろん オーケー オッケー おっけー 了解
    合ってます 合っています あってます あっています 合ってる あってる 間違いありません
    間違いない まちがいない 確定"""
)
# These accept a proposal, but to "would you like…?" they may as well decline.
_FINE = _words(
    """fine good great perfect works thats_it
    いいです いいよ 良いです よいです よろしいです 大丈夫 だいじょうぶ 問題ない 問題ありません
    それで それでいい お願い おねがい よろしく 頼む"""
)
_NO = _words(
    """no nope nah n wrong incorrect not_right not_correct not_quite not_really not_ok not_okay
    not_good no_good isnt_right none nothing neither no_way
    いいえ いえ いや ううん 違う 違い ちがう ちがい 間違って 間違い だめ ダメ 駄目 ノー
    合ってない 合ってません ない なし 無し ありません いらない いりません 要りません
    どちらでもない どっちでもない"""
)
_CANCEL = _words(
    """cancel stop quit abort never_mind nevermind forget_it forget_about_it forget_that
    changed_my_mind dont_bother scrap_that
    キャンセル きゃんせる やめ 止め 中止 取り消 取消 取りやめ もういい やっぱりいい やっぱいい
    ストップ やっぱりなし やっぱなし やっぱり結構 もう結構"""
)
_WAIT = _words(
    """um umm uh er erm hmm hm wait hold_on hang_on a_moment one_moment wait_a_minute one_sec
    wait_a_second a_sec let_me_think let_me_see let_me_check
    えーと えっと えーっと ええと あの あのー うーん 待って まって お待ち そうですね"""
)
_CORRECTING = _words(
    """no nope not actually sorry instead rather change meant mean oops make_it make_that but
    いや いいえ いえ 違 ちが やっぱ やはり 変更 変え 訂正 じゃなく ではなく でなく 間違 ごめん
    すみません"""
)
_FILLERS = _words(
    """a an the it its is that thats this i im id ill we were well us of for at on in to be will
    would like want lets let do go with make just only please thanks thank_you and then so oh
    about around maybe say think there are should can could you how need me my party table
    total all from now later sounds looks very much long people person persons guests
    altogether possible if group adult adults going hoping prefer guess have coming works
    available that_would morning afternoon evening night am pm one ones dont
    で です ですね でお願いします します いたします して ください 下さい に にして は が を の
    と も よ ね な か だ だよ かな けど ます ません ました る た て たい おく おきます とく
    ときます す し いる います じゃあ じゃ では それ これ あ あー え り さい なさい くらい
    ぐらい 頃 ごろ ほど から 後 様 さま 全部 大人 でき できれば んです なり ありがたい たら
    なら 合計 だけ いい 予定 希望 ちょっと 少々 特に 全然 どうも ありがとう ございます ほう 方
    結構 午前 午後 朝 昼 夕方 夜 晩"""
)
_VERDICTS: dict[Verdict, set[str]] = {"cancel": _CANCEL, "no": _NO, "yes": _YES, "wait": _WAIT}
_SMALL_WORD = _finder(_YES | _FINE | _NO | _CANCEL | _WAIT | _CORRECTING | _FILLERS)
_CORRECTION = _finder(_CORRECTING)
_CANCELLING = _finder(_CANCEL - {"stop", "quit", "止め"})
_NEGATION = re.compile(r"\b(?:not|dont)\b|ない|ません|ずに")
_QUESTION = re.compile(
    r"^(?:(?:and|but|so|oh|hey|wait|sorry|actually|btw|by the way|please) )*"
    r"(?:(?:what|when|where|who|why|which|how)s?\b(?! about)|(?:tell|show) me\b"
    r"|(?:can|could|do|does|did|is|are|will|would) (?:you|i|it|there|we|the|this|that)\b)"
    r"|(?:[すた]か|ませんか|だっけ|って何|教えて(?:ください)?|何時|何日|何曜日|どこ|いくら)$"
)
_SENTENCE = re.compile(
    r"^(?:i|im|you|youre|we|its|thats|lets|please|add|set|book|play|turn|give|get|make|remind) "
    r"|\S+ \S+ \S+ |[をはが].+[うくすつむるい]$|[にを][^ぁ-ん]{2}$"
    r"|(?:たい|して|[いっし]た|ます|ない|ください|だ[よね])$"
)
_DONT_KNOW = re.compile(
    r"^(?:i )?(?:dont know|dunno|no idea|(?:im )?not sure)$"
    r"|^(?:わか|分か|知)(?:[らん]ない|りません)"
)
_FIRST = re.compile(r"first|1st|former|前者|最初|はじめ|前|[1一](?:つ目|番目?)?|ひとつ目")
_SECOND = re.compile(r"second|2nd|latter|last|two|後者?|最後|あと|(?:[2二]|ふた)(?:つ目|番目?)?")
_ABOUT_A_PLACE = re.compile(
    r"\b(?:the|one|number|option|please)\b| |の?(?:方|ほう)|です|お願いします|で"
)

# Around a free-text answer. These are matched with punctuation kept.
_LEAD_IN = re.compile(
    r"(?:(?:no|yes|ok|oh|um|uh|well|sorry|actually|いや|いい?え|はい|あ|えーと|えっと)[,、.。] ?"
    r"|えーと|えっと|じゃあ|やっぱり)*"
    r"(?:(?P<named>(?:(?:my|the) name(?: is|['’]?s)|call me"
    r"|(?:(?:you can )?put it |it['’]?s )?under(?: the name)?) "
    r"|(?:私の)?名前は、?)|(?:it['’]?s|it is|i['’]?m|i am|this is) |(?:私|僕|わたし)は、?)?"
)
_TAIL = re.compile(
    r"(?:(?P<named>と申します|と言います|といいます|の名前で(?:お願いします)?)"
    r"|です|(?<![ぁ-ん])で|[でを](?:お願い|おねがい)(?:します)?"
    r"|にして(?:ください)?|,? please|, thanks?(?: you)?)?"
    r"[.。!、,]{0,3}$"
)
_REJECTED_BEFORE = re.compile(
    r"(?:\bnot|n['’]t(?: do| make)?|instead of|rather than)(?: (?:on|at|for|the|a))* $"
    r"|\bchange\b.*\bfrom (?:the )?$"
)
_REJECTED_AFTER = re.compile(
    r"(?: (?:people|persons?|guests))?"
    r"(?:様?(?:じゃな|ではな|でなく|はやめ|をやめ|は無理|はだめ|はダメ|以外|から(?=.*変[更え]))"
    r"| (?:is wrong|(?:doesn|won)['’]?t work))"
)


def only_small_words(text: str) -> bool:
    return not _SMALL_WORD.sub("", text).strip()


def starts_with_small_word(text: str) -> bool:
    return bool(_SMALL_WORD.match(text))


def verdict(text: str, *, proposal: bool) -> Verdict | None:
    """What the text says if it says nothing else. "Fine" is a yes only to a proposal."""
    if not only_small_words(text) or _QUESTION.search(text):
        return None
    words = _SMALL_WORD.findall(text)
    # The negations inside 間違いない and "not right" have gone with those words.
    negated = any(_NEGATION.fullmatch(word) for word in words)
    for name, listed in _VERDICTS.items():
        if listed.intersection(words):
            if name == "cancel" and negated:
                return "wait"
            if name == "yes" and (negated or _CORRECTING.intersection(words)):
                return "no"
            return name
    if proposal and (negated or {"change", "変更", "変え", "訂正"}.intersection(words)):
        return "no"
    return "yes" if proposal and (_FINE.intersection(words) or text == "please") else None


def mentions_cancelling(text: str) -> bool:
    unwanted = re.search(r"^i dont (?:want|need) .*(?:any ?more|after all)$", text)
    return bool(unwanted or (_CANCELLING.search(text) and not _NEGATION.search(text)))


def is_correction(text: str) -> bool:
    return bool(_CORRECTION.search(text))


def is_question(text: str, raw: str) -> bool:
    return raw.rstrip().endswith(("?", "？")) or bool(_QUESTION.search(text))


def is_sentence(text: str) -> bool:
    return bool(_SENTENCE.search(text))


def is_one_name(raw: str) -> bool:
    """Capitalised words, or Japanese with no particle, and so nothing but a name."""
    if raw.isascii():
        return raw.istitle() and not re.search(r",|^(?:To|For|From|In|At|Just|Not?) ", raw)
    return not re.search("[ぁ-ん、,]", raw)


def is_no_answer(text: str) -> bool:
    return not text or bool(_DONT_KNOW.search(text))


def chosen_place(text: str) -> int | None:
    """0 for "the first one", 1 for 後者."""
    place = _ABOUT_A_PLACE.sub("", text) or ("1" if text.endswith("one") else "")
    return 0 if _FIRST.fullmatch(place) else 1 if _SECOND.fullmatch(place) else None


def chosen_words(text: str) -> str:
    """天気 for 天気のほうです, and "weather" for "the weather one, please"."""
    start, end, _ = free_text(text)
    return re.sub(r"^(?:i meant? )?(?:the )?| one$|の(?:方|ほう)$", "", text[start:end])


def may_reject(text: str) -> bool:
    """A quick look at the whole text, which spares most utterances `is_rejected`."""
    return bool(_REJECTED_AFTER.search(text) or re.search(r"n[o'’]t|instead|rather|change", text))


def is_rejected(before: str, after: str) -> bool:
    """Whether the value between these is the one being replaced, as 3 is in "4, not 3"."""
    return bool(_REJECTED_BEFORE.search(before) or _REJECTED_AFTER.match(after))


def free_text(text: str) -> tuple[int, int, bool]:
    """The answer inside "it's Sato, thanks", and whether its frame is one that gives a name."""
    lead_in, tail = _LEAD_IN.match(text), _TAIL.search(text)
    assert lead_in and tail  # Both can match nothing.
    return lead_in.end(), tail.start(), bool(lead_in["named"] or tail["named"])
