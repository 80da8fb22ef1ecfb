"""Counting a party from who is in it: "me and my two sons", 夫婦と子供1人."""

from dataclasses import dataclass

from dialogue_plugins.entities.patterns import by_word, either, regex

_SPEAKER = "me|myself|i|私|わたし|わたくし|僕|ぼく|俺|自分|本人"
_ONE = (
    "wife|husband|hubby|spouse|partner|girlfriend|boyfriend|fiance|fiancee|fiancé|fiancée|date|son"
    "|daughter|child|kid|baby|infant|toddler|teen|teenager|boy|girl|man|woman|lady|gentleman|guy"
    "|adult|senior|student|mother|father|mom|mum|dad|parent|brother|sister|sis|sibling|aunt|uncle"
    "|niece|nephew|cousin|grandmother|grandfather|grandma|grandpa|nan|granny|grandson|grandchild"
    "|grandparent|granddaughter|grandkid|friend|buddy|mate|pal|colleague|coworker|co-worker|boss"
    "|client|associate|neighbour|neighbor|roommate|guest|companion|other"
)
_ALSO_ONE = (
    "him|her|alone|solo|妻|夫|嫁|主人|旦那|家内|奥さん|彼|彼女|彼氏|恋人|息子|娘|母|父|母親|父親"
    "|祖母|祖父|兄|姉|弟|妹|孫|赤ちゃん|上司|連れ|パートナー"
)
# These say nothing of how many, and so need a number.
_SOME = (
    f"{_ONE.replace('|', 's|')}s|children|grandchildren|men|women|ladies|babies|buddies|gentlemen"
    "|couples|more|family|家族|親子|大人|おとな|子供|子ども|こども|子|お子様|小人|幼児|乳児"
    "|小学生|中学生|高校生|学生|シニア|男性|女性|男|女|友達|友人|同僚|他|ほか|あと|もう"
)
_TWO = "couple|pair|parents|twins|夫婦|夫妻|カップル|両親|双子|祖父母|ペア"
_WHO = by_word({_SOME: 0, _SPEAKER: 1, _ONE: 1, _ALSO_ONE: 1, _TWO: 2, "triplets": 3})
_EVERYONE = "people|persons?|ppl|pax|of us|in total|total|in all|altogether"
_WORD = (
    r"(?P<count>\d{1,4}(?![\d.])|\b(?:one|another)\b"
    r"|\ban?\b(?! (?:couple|pair|total|party|group|table|family)))"
    rf"(?P<everyone> (?:{_EVERYONE})\b|[人名]様?|(?P<pairs>組))?"
    r"|(?P<including>\b(?:including|counting|of (?:whom|which|them))\b"
    r"|を?(?:含め[てる]?|入れて)|(?:その)?うち(?!の))"
    r"|(?P<total>合計|計|全部で|合わせて|全員で|\b(?:so|total of|that's|makes)\b)"
    r"|(?P<link>\b(?:and|plus|with)\b|[&+と]|プラス|それに)"
    r"|(?P<skip>\b(?:(?:a |the )?(?:party|group|table|family) (?:of|for)|my|our|his|their|the|of"
    r"|just|only|by|for|all|about|around|a|little|young|small|best|older|younger|please|less|fewer"
    r"|her(?= (?!and|plus|with)\w)|(?:lady|other|baby)(?= (?!and|plus|with|my|me)[a-z]))\b"
    r"|[ .!。がは]|も(?!う)|です|だけ|のみ|お(?=\d)|ご(?=[夫家両])|たち|達|さま|うちの)"
    r"|(?P<pause>[,、のでに])"
    rf"|(?<![a-z])(?P<who>{either(_WHO)})(?:-in-law| in law)?(?![a-z])"
    r"|(?P<unknown>[a-z']+|\d+|.)"
)


@dataclass
class _Group:
    who: str = ""
    count: int | None = None
    after: str = ""
    """The kind of word that introduced it."""
    pairs: bool = False

    @property
    def size(self) -> int | None:
        if self.count is None:
            return _WHO[self.who] or None
        return self.count * (2 if self.pairs or self.who in ("couple", "couples") else 1)


def count_people(text: str) -> int | None:
    """The size of the party, if that is all that the text describes. Numbers must be in digits."""
    groups = _groups(regex(r"\b(?:a )?couple of ").sub("2 ", text))
    if not groups:
        return None
    totals = [group for index, group in enumerate(groups) if _is_total(groups, index, text)]
    sizes = [group.size for group in groups if not any(group is total for total in totals)]
    if totals:
        total = totals[0].size or 0
        return total if len(totals) == 1 and sum(filter(None, sizes)) <= total else None
    if None in sizes:
        return None
    # Whoever comes "with my wife" or 妻と comes too.
    accompanied = regex(r"^with |と(?:です)?$").search(text)
    speaker = any(regex(_SPEAKER).fullmatch(group.who) for group in groups)
    return sum(filter(None, sizes)) + bool(accompanied and not speaker)


def _groups(text: str) -> list[_Group] | None:
    groups: list[_Group] = []
    after, is_open = "", False
    for word in regex(_WORD).finditer(text):
        last = groups[-1] if groups else _Group()
        if word["unknown"]:
            return None
        if word["count"]:
            count = int(word["count"]) if word["count"].isdigit() else 1
            if is_open and last.count is None and not last.who.isascii():  # 大人2人.
                last.count, last.pairs, is_open = count, bool(word["pairs"]), False
            else:
                groups.append(_Group("", count, after, bool(word["pairs"])))
                is_open = not word["everyone"] or text.startswith("の", word.end())
            after = ""
        elif word["who"]:
            if is_open and not last.who and not regex(_SPEAKER).fullmatch(word["who"]):
                last.who, is_open = word["who"], False
            else:
                groups.append(_Group(word["who"], None, after))
                is_open = True
            after = ""
        elif not word["skip"] and not (word[0] == "の" and is_open and not last.who):
            is_open = False
            after = after if word["pause"] and after else word.lastgroup or ""
    return None if after == "link" and text.isascii() else groups


def _is_total(groups: list[_Group], index: int, text: str) -> bool:
    """Whether a bare count sums up the others: 妻と2人で, "5 people, 2 of them children"."""
    group = groups[index]
    if group.who or len(groups) == 1:
        return False
    if index == 0:
        return groups[1].after != "link" and bool(groups[1].who)
    if group.after in ("total", "including"):
        return groups[0].who != "" or group.after == "total"
    named = all(other.who for other in groups[:index])
    return named and index == len(groups) - 1 and (not text.isascii() or group.after != "link")
