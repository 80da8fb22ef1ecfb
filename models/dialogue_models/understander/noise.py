"""Made-up out-of-scope texts, so that users needn't write any."""

import itertools
import random
import string

from dialogue_models.understander.lexicon import shipped_lexicon
from dialogue_models.understander.tagging import UNSPACED

_HIRAGANA = "".join(map(chr, range(ord("ぁ"), ord("ん") + 1)))
_KATAKANA = "".join(map(chr, range(ord("ァ"), ord("ン") + 1)))
_LATIN_KEYS = [string.ascii_lowercase] * 3 + ["qwertyuiop", "asdfghjkl", "zxcvbnm"]
# An input method turns some of the keys into kana and leaves the others as they are.
_JAPANESE_KEYS = [_HIRAGANA] * 3 + [_KATAKANA, _HIRAGANA + "あいうえお" * 8 + "dfghjklsw" * 8]


def noise_texts(lang: str, rows: int) -> list[str]:
    """Keyboard mash, and jumbles of words that are as common as they are in conversation."""
    chance, count = random.Random(0), min(max(rows // 4, 300), 800)
    japanese = lang == "ja"
    keyboards, space = (_JAPANESE_KEYS, "") if japanese else (_LATIN_KEYS, " ")
    texts = [vowel * 12 for vowel in ("あいうえお" if japanese else "aiueo")]
    for keys in chance.choices(keyboards, k=count):
        runs = [chance.choices(keys, k=chance.randint(3, 8)) for _ in range(chance.randint(1, 2))]
        texts.append(space.join(map("".join, runs)))
    # The lexicon lists the commonest words first, so Zipf's law gives their frequencies.
    words = [word for word in shipped_lexicon().numbers if bool(UNSPACED.match(word)) == japanese]
    totals = list(itertools.accumulate(1 / (rank + 3) for rank in range(len(words))))
    for _ in range(count):
        texts.append(space.join(chance.choices(words, cum_weights=totals, k=chance.randint(3, 9))))
    return texts
