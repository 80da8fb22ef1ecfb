"""Rebuild the word vectors that come with the understander. Takes about five CPU minutes.

    python benchmarks/understander_lexicon.py DATA

DATA holds real-persona-chat/ja.train.jsonl.gz and self-dialogue/en.train.jsonl.gz. The vectors
are fitted so that a sentence's sum points where the teacher's embedding of that sentence does.
"""

import random
import re
import sys
from collections import Counter
from pathlib import Path

import numpy as np
import torch
from scipy import sparse
from torch.nn.functional import cosine_similarity, embedding_bag, normalize
from transformers import AutoModel, AutoTokenizer

from dialogue import fold
from dialogue_models.data.files import read_objects
from dialogue_models.export import quantise
from dialogue_models.understander.arrays import from_strings, pack
from dialogue_models.understander.lexicon import PATH, Lexicon
from dialogue_plugins.tokenizers.english import split_words
from dialogue_plugins.tokenizers.japanese import JapaneseSettings, JapaneseTokenizer

TEACHER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
SIZE = 128
split_japanese = JapaneseTokenizer(JapaneseSettings()).split
CORPORA = [
    ("real-persona-chat/ja.train.jsonl.gz", split_japanese, 3),
    ("self-dialogue/en.train.jsonl.gz", split_words, 4),
]


def read_sentences(path):
    turns = (turn["text"] for _, row in read_objects(path) for turn in row["turns"])
    parts = (part.strip() for turn in turns for part in re.split(r"[。！？!?\n]|\. ", turn))
    unmasked = list(dict.fromkeys(part for part in parts if part and not re.search("[<＊*]", part)))
    random.Random(0).shuffle(unmasked)
    return unmasked[:250_000]


def general_words():
    """Words that chat seldom has: the teacher's Japanese pieces, and BERT's English words."""

    def pieces(name, pattern):
        numbers = AutoTokenizer.from_pretrained(name).get_vocab()
        return [p for p in sorted(numbers, key=numbers.get) if re.fullmatch(pattern, p)]

    for piece in pieces(TEACHER, "▁?[ぁ-ヿ一-鿿々]+"):
        word = fold(piece.lstrip("▁")).text
        found = split_japanese(word)
        if len(found) == 1 and re.fullmatch("[ァ-ヿ]+", found[0].reading):
            yield word
    yield from pieces("google-bert/bert-base-uncased", "[a-z]+")
    yield from map(str, range(101))


@torch.inference_mode()
def teach(texts):
    model = AutoModel.from_pretrained(TEACHER).eval().bfloat16()
    ids = AutoTokenizer.from_pretrained(TEACHER)(texts, truncation=True, max_length=40).input_ids
    lengths, vectors = torch.tensor([len(row) for row in ids]), torch.zeros(len(texts), 384)
    for length in lengths.unique():
        for batch in (lengths == length).nonzero()[:, 0].split(128):
            vectors[batch] = model(torch.tensor([ids[n] for n in batch]))[0].float().mean(1)
    return vectors.numpy()


def weigh(vectors, frequency, bags, targets):
    """Learn each word's weight, and one linear map for them all."""
    vectors, usual = torch.tensor(vectors), torch.tensor(0.01 / (0.01 + frequency)).float()
    logs, mapping = torch.zeros(len(vectors), requires_grad=True), torch.nn.Linear(384, 384)
    torch.nn.init.eye_(mapping.weight)
    torch.nn.init.zeros_(mapping.bias)
    optimiser = torch.optim.Adam([{"params": [logs], "lr": 0.03}, {"params": mapping.parameters()}])
    for _ in range(2):
        for batch in torch.randperm(len(bags)).split(1000):
            numbers = bags[batch].clamp(min=0)
            weights = (usual * logs.exp())[numbers] * (bags[batch] >= 0)
            sums = embedding_bag(numbers, vectors, mode="sum", per_sample_weights=weights)
            means = mapping(sums / (weights.sum(1, keepdim=True) + 1e-9))
            optimiser.zero_grad()
            loss = 2e-6 * (logs**2).sum() - cosine_similarity(means, targets[batch]).mean()
            loss.backward()
            optimiser.step()
    return (mapping(vectors) * (usual * logs.exp())[:, None]).detach().numpy()


def refine(vectors, bags, targets):
    """Move each word to explain what is left, by ridge regression (conjugate gradients)."""
    rows, places = (bags >= 0).nonzero().T.numpy()
    counts = sparse.csr_matrix(
        (np.ones(len(rows), "f"), (rows, bags.numpy()[rows, places])), (len(bags), len(vectors))
    )
    sums = counts @ vectors
    left = counts.T @ (0.85 * targets.numpy() * np.linalg.norm(sums, axis=1, keepdims=True) - sums)
    gram = (counts.T @ counts + 3 * sparse.eye(len(vectors), dtype="f")).tocsr()
    diagonal = gram.diagonal()[:, None]
    direction = left / diagonal
    for _ in range(8):
        size, moved = (left * left / diagonal).sum(0), gram @ direction
        step = size / (direction * moved).sum(0)
        vectors, left = vectors + step * direction, left - step * moved
        direction = left / diagonal + (left * left / diagonal).sum(0) / size * direction
    return vectors


def packed(words, vectors):
    values, scales = quantise(vectors, 1, levels=31)
    scales = scales[:, 0]
    return pack({"words": from_strings(words), "vectors": values, "scales": scales})


def main(folder):
    torch.manual_seed(0)
    frequency, lessons = Counter(), []
    for name, split, least in CORPORA:
        sentences = [(text, split(text)) for text in read_sentences(folder / name)]
        counts = Counter(word.text for _, words in sentences for word in words)
        total = counts.total()
        frequency |= {word: n / total for word, n in counts.items() if n >= least}
        lessons += [one for one in sentences if 2 <= len(one[1]) <= 14][:60_000]
    words = list(dict.fromkeys([*(word for word, _ in frequency.most_common()), *general_words()]))
    vectors = teach(words)
    vectors -= vectors.mean(0)
    targets = normalize(torch.tensor(teach([fold(text).text for text, _ in lessons])))
    targets = normalize(targets - targets.mean(0))
    find = Lexicon(packed(words, vectors[:, :1])).find
    found = [[n for word in lesson for n in find(word.text, word.norm)] for _, lesson in lessons]
    bags = torch.tensor([(numbers + [-1] * 16)[:16] for numbers in found])
    vectors = weigh(vectors, np.array([frequency[word] for word in words]), bags, targets)
    vectors = refine(vectors, bags, targets)
    axes = np.linalg.eigh(vectors.T @ vectors)[1][:, ::-1]
    PATH.write_bytes(packed(words, vectors @ axes[:, :SIZE]))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
