"""Made-up out-of-scope texts, so that users needn't write any."""

import itertools
import random
import string

from dialogue_models.understander.lexicon import shipped_lexicon
from dialogue_models.understander.tagging import UNSPACED

_KANA = "".join(map(chr, range(ord("あ"), ord("ん") + 1)))


def noise_texts(lang: str, count: int = 300) -> list[str]:
    """Random letters, and jumbles of words that are as common as they are in conversation."""
    chance = random.Random(0)
    japanese = lang.partition("-")[0] == "ja"
    letters, space = (_KANA, "") if japanese else (string.ascii_lowercase, " ")
    texts = [
        space.join(
            "".join(chance.choices(letters, k=chance.randint(2, 8)))
            for _ in range(chance.randint(1, 3))
        )
        for _ in range(count // 5)
    ]
    # The lexicon lists the commonest words first, so Zipf's law gives their frequencies.
    words = [word for word in shipped_lexicon().numbers if bool(UNSPACED.match(word)) == japanese]
    totals = list(itertools.accumulate(1 / (rank + 3) for rank in range(len(words))))
    while len(texts) < count:
        texts.append(space.join(chance.choices(words, cum_weights=totals, k=chance.randint(3, 9))))
    return texts
