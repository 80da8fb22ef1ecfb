"""Text to token ids and back. A word has the same tokens in a prompt and a reply, to be copied."""

import io
import json
import random
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from itertools import cycle, pairwise

import sentencepiece

from dialogue_models.generator.recipe import Recipe

PAD, UNKNOWN, END, PROMPT, REPLY, VOICE = range(6)
"""Every sequence opens with its kind: a PROMPT, anyone's REPLY, or a reply in the bot's VOICE."""
_SPECIALS = ["<pad>", "<unk>", "</s>", "<prompt>", "<reply>", "<voice>"]

Cutter = Callable[[str], Iterable[int]]
"""Gives the offsets at which a text's words start and end. Only word tokens need one."""

_SEPARATORS = re.compile(r"(?:[^\w?]|_)+")
_NEEDLESS_SPACE = re.compile(r"(?<=[\u3005-\u9fff]) | (?=[\u3005-\u9fff?])")
_CONTENT_WORD = re.compile("[\u4e00-\u9fff]+|[ァ-ヺ][ァ-ー]+|[A-Za-z]{5,}")
# No subword joins a Japanese word to the particle after it, or to the ending before it.
_JOINT = re.compile(
    "(?<=[ァ-ー一-鿿])(?=[はがをにのもでとへやだなか])|(?<=[ぁ-えか-こさ-ん])(?=[ァ-ヺ一-鿿])"
)
_SENTENCE_END = re.compile(r"(?<=[。！？])(?![。！？!?」])\s*|(?<=[.!?])\s+")
_SAMPLE = 200_000


def plain(text: str) -> str:
    """The text without width, case or punctuation, but for question marks."""
    text = re.sub("['’]", "", unicodedata.normalize("NFKC", text).lower())
    return _NEEDLESS_SPACE.sub("", _SEPARATORS.sub(" ", text)).strip()


def unpunctuated(text: str) -> str:
    """The text as a recogniser, or a person in a hurry, gives it."""
    return re.sub(r"[、。！？]|[,.!?]+(?= |$)", "", text)


def sentences(text: str) -> list[str]:
    return [sentence for sentence in _SENTENCE_END.split(text.strip()) if sentence]


def asks(text: str) -> bool:
    return "?" in text or "？" in text


def content_words(text: str) -> list[str]:
    return _CONTENT_WORD.findall(text)


def spellings(text: str) -> list[str]:
    """The runs of letters, digits or katakana, which a faulty copy could misspell."""
    return re.findall("[a-z0-9]+|[ァ-ヺ][ァ-ー]*", _heard(text).lower())


def _heard(text: str) -> str:
    text = unicodedata.normalize("NFKC", text).replace("’", "'")
    return text.lower() if text.isupper() and " " in text else text


class Subwords:
    def __init__(self, data: bytes) -> None:
        self.data = data
        self._model = sentencepiece.SentencePieceProcessor(model_proto=data)
        self.size: int = self._model.get_piece_size()
        self.first_word = len(_SPECIALS) + 256
        """Lower ids can only be copied: they are special, or the bytes of rare characters."""

    @classmethod
    def learn(cls, texts: Sequence[str], size: int) -> "Subwords":
        sample = random.Random(0).sample(texts, min(len(texts), _SAMPLE))
        forms: list[Callable[[str], str]] = [str, str, str, str, _heard, plain]
        data = io.BytesIO()
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=(
                _JOINT.sub("\x1f", form(text)) for text, form in zip(sample, cycle(forms))
            ),
            pretokenization_delimiter="\x1f",
            model_writer=data,
            vocab_size=size,
            hard_vocab_limit=False,
            byte_fallback=True,
            normalization_rule_name="identity",
            add_dummy_prefix=sum(" " in text for text in sample) > len(sample) / 2,
            pad_id=PAD,
            unk_id=UNKNOWN,
            bos_id=-1,
            eos_id=END,
            control_symbols=_SPECIALS[PROMPT:],
            num_threads=1,
            minloglevel=2,
        )
        return cls(data.getvalue())

    def prompt_ids(self, text: str, cut: Cutter) -> list[int]:
        return self.reply_ids(_heard(text), cut)

    def plain_ids(self, text: str, cut: Cutter) -> list[int]:
        return self.reply_ids(plain(text), cut)

    def reply_ids(self, text: str, cut: Cutter) -> list[int]:
        return list(self._model.encode(text))

    def piece(self, token: int) -> str:
        return str(self._model.id_to_piece(token)).replace("▁", " ")

    def text(self, tokens: Sequence[int]) -> str:
        return str(self._model.decode(list(tokens))).strip()


class Words:
    first_word = len(_SPECIALS)

    def __init__(self, data: bytes) -> None:
        self.data = data
        self._words: list[str] = _SPECIALS + json.loads(data)
        self.size = len(self._words)
        self._ids = {self._words[i]: i for i in range(self.first_word, self.size)}

    @classmethod
    def learn(cls, texts: Sequence[str], size: int, cut: Cutter) -> "Words":
        counts = Counter(word for text in texts for word in _words(text, cut))
        for word, count in list(counts.items()):
            if plain(word) not in ("", word):
                counts[plain(word)] += count
        # Words seen once teach the model about unknown words, if the corpus can spare them.
        least = 2 if len(counts) > 1000 else 1
        commonest = [w for w, count in counts.most_common(size - cls.first_word) if count >= least]
        return cls(json.dumps(commonest, ensure_ascii=False).encode())

    def prompt_ids(self, text: str, cut: Cutter) -> list[int]:
        return [self._ids.get(word, UNKNOWN) for word in map(plain, _words(text, cut)) if word]

    plain_ids = prompt_ids

    def reply_ids(self, text: str, cut: Cutter) -> list[int]:
        return [self._ids.get(word, UNKNOWN) for word in _words(text, cut)]

    def piece(self, token: int) -> str:
        return self._words[token]

    def text(self, tokens: Sequence[int]) -> str:
        return "".join(map(self.piece, tokens)).strip()


Vocabulary = Subwords | Words


def namesakes(vocabulary: Vocabulary) -> dict[int, list[int]]:
    """For each token that holds a content word, all those that hold it, such as 猫 and 猫の."""
    groups: dict[str, list[int]] = {}
    for token in range(vocabulary.first_word, vocabulary.size):
        if word := _CONTENT_WORD.search(vocabulary.piece(token).lower()):
            groups.setdefault(word[0], []).append(token)
    return {token: group for group in groups.values() for token in group}


def learn_vocabulary(texts: Sequence[str], recipe: Recipe, cut: Cutter) -> Vocabulary:
    if recipe.tokens == "word":
        return Words.learn(texts, recipe.vocabulary, cut)
    return Subwords.learn(texts, recipe.vocabulary)


def _words(text: str, cut: Cutter) -> list[str]:
    """Words and the punctuation between them. Each keeps the space before it, so they rejoin."""
    offsets = {len(text[:offset].rstrip()) for offset in cut(text)}
    return [text[start:end] for start, end in pairwise(sorted({0, *offsets, len(text)}))]
