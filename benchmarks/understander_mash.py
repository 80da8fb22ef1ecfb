"""How much keyboard mash a trained bot accepts, beside how many of its test rows.

python benchmarks/understander_mash.py examples/chat.toml
"""

import random
import string
import sys

from dialogue import load_plugin
from dialogue.config import load_config
from dialogue_models.data.examples import read_examples
from dialogue_plugins.understander import api

KEYBOARDS = {
    "letters": string.ascii_lowercase,
    "home row": "asdfghjkl;",
    "hiragana": "あいうえおかきくけこさしすせそたちつてとなにぬねのはひふへほまみむめもやゆよらりるれろわをん",  # noqa: E501
    "katakana": "".join(map(chr, range(ord("ァ"), ord("ン") + 1))),
    "input method": "あｓｄｆｇｈｊｋｌせうぇふじこ",
}


def mash(keys, shortest, longest, chance):
    return "".join(chance.choices(keys, k=chance.randint(shortest, longest)))


def main(config):
    model, chance = api.load(config), random.Random(2)

    def accepted(texts):
        return f"{sum(model.predict(text).in_scope for text in texts) / len(texts):.1%}"

    for name, keys in KEYBOARDS.items():
        short, long = (
            [mash(keys, *size, chance) for _ in range(500)] for size in ((3, 5), (6, 14))
        )
        print(f"{name}: {accepted(short)} of 3 to 5 keys, {accepted(long)} of 6 to 14")
    settings = load_plugin(load_config(config), "understander").instance.settings
    rows = read_examples(settings.test, partition="test")
    for lang in model.languages:
        print(f"{lang} test rows: {accepted([row.text for row in rows if row.lang == lang])}")


if __name__ == "__main__":
    main(sys.argv[1])
