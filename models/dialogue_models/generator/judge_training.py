"""Teaching the judge to tell a voice's sentences from those that a generator says by mistake."""

import random
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from dialogue_models.encoder.vocabulary import SIZE
from dialogue_models.export import to_int8, to_onnx
from dialogue_models.generator.conditions import (
    ASKING,
    EARLIER_MEANING,
    PROMPT_MEANING,
    SCALE,
    all_meanings,
)
from dialogue_models.generator.training import Progress
from dialogue_models.generator.vocabulary import asks, content_words, sentences
from dialogue_models.generator.voice import Voice
from dialogue_models.hardware import has_bfloat16

FEWEST_EXCHANGES = 1000
"""With fewer, it would turn down whatever it hadn't seen."""
_HIDDEN = 256
_STRANGERS = 4
"""Sentences from other conversations, for each true one."""
_FORGETFUL = 0.3
_LABELS_ALONE = 0.15
_EPOCHS = 4
_FEWEST_STEPS = 60
_BATCH = 256


class JudgeNetwork(nn.Module):
    def __init__(self, conditions: int) -> None:
        super().__init__()
        self.turn = nn.Linear(conditions + ASKING.start, _HIDDEN)
        self.sentence = nn.Linear(SIZE, _HIDDEN)
        self.likeness = nn.Linear(2 * SIZE, _HIDDEN, bias=False)
        self.drop = nn.Dropout(0.2)
        self.score = nn.Sequential(nn.Linear(2 * _HIDDEN, 64), nn.GELU(), nn.Linear(64, 1))

    def forward(self, conditions: Tensor, sentences: Tensor) -> Tensor:
        """[batch, size] and [batch, sentences, meaning] give [batch, sentences]."""
        turn, sentences = self.drop(conditions[:, None]), sentences * SCALE
        shared = [turn[..., part] * sentences for part in (PROMPT_MEANING, EARLIER_MEANING)]
        heard, said = self.turn(turn[..., : ASKING.start]), self.sentence(sentences)
        mixed = nn.functional.gelu(heard + said + self.likeness(torch.cat(shared, 2) * SCALE))
        scores: Tensor = self.score(torch.cat([mixed, heard * said], 2))
        return scores[..., 0]


def train_judge(voice: Voice, seed: int, progress: Progress) -> bytes:
    """The judge's int8 graph."""
    assert voice.pairs.conditions is not None
    torch.manual_seed(seed)
    conditions = torch.from_numpy(voice.pairs.conditions)
    rows, lessons = _lessons(voice.exchanges, random.Random(seed))
    new = (text for lesson in lessons for text in lesson if text and text not in voice.meanings)
    meanings = {"": np.zeros(SIZE, np.float32)} | voice.meanings | all_meanings(new)
    numbers = {text: number for number, text in enumerate(meanings)}
    table = torch.from_numpy(np.array(list(meanings.values())))
    texts = torch.tensor([[numbers[text] for text in lesson] for lesson in lessons])

    network = JudgeNetwork(conditions.shape[1])
    epochs = max(_EPOCHS, _FEWEST_STEPS * _BATCH // len(rows))
    batches = [one for _ in range(epochs) for one in torch.randperm(len(rows)).split(_BATCH)]
    optimizer = torch.optim.AdamW(network.parameters(), weight_decay=0.1, fused=True)
    rates = torch.optim.lr_scheduler.OneCycleLR(optimizer, 0.003, len(batches), pct_start=0.1)
    for step, batch in enumerate(batches, 1):
        strangers = texts[torch.randint(len(texts), (len(batch), _STRANGERS)), 0]
        shown = torch.cat([texts[batch], strangers], 1)
        # Without the earlier turns, only the answer itself shows that a question is needless.
        turns = conditions[rows[batch]]
        turns[torch.rand(len(batch)) < _FORGETFUL, EARLIER_MEANING] = 0
        turns[torch.rand(len(batch)) < _LABELS_ALONE, : EARLIER_MEANING.stop] = 0
        with torch.autocast("cpu", torch.bfloat16, enabled=has_bfloat16()):
            scores = network(turns, table[shown]).float()
        # The strangers together weigh as much as the true sentence, so 0 means "as good as any".
        weights = torch.tensor([0.3, 0.5] + [1 / _STRANGERS] * _STRANGERS) * (shown[:, 1:] > 0)
        wrong = (nn.functional.softplus(scores[:, 1:]) * weights).sum(1)
        loss = (nn.functional.softplus(-scores[:, 0]) + wrong).mean()
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        rates.step()
        progress(step, len(batches), "the judge")
    axes = {1: "sentences"}
    example = conditions[:2], table[None, :3].repeat(2, 1, 1)
    graph = to_onnx(network, example, {"conditions": {}, "sentences": axes}, {"fit": axes})
    return to_int8(graph, per_channel=True)


def _lessons(
    exchanges: Sequence[Sequence[str]], chance: random.Random
) -> tuple[Tensor, list[tuple[str, str, str]]]:
    """For each of the voice's sentences: its exchange, then itself and two mistakes, or "".

    One mistake is the question that the user has just answered. The other puts the word that the
    sentence took from the user into a sentence about something else.
    """
    found = []
    for row, (*turns, reply) in enumerate(exchanges):
        asked = [one for turn in turns[-2:-1] for one in sentences(turn) if asks(one)]
        heard = {word for turn in turns[::-2] for word in content_words(turn)}
        for sentence in sentences(reply):
            taken = max((w for w in content_words(sentence) if w in heard), key=len, default="")
            found.append((row, sentence, asked[-1] if asked else "", taken))
    frames = [(sentence, taken) for _, sentence, _, taken in found if taken]
    lessons = []
    for _, sentence, again, taken in found:
        frame, word = chance.choice(frames) if taken else ("", "")
        misplaced = frame.replace(word, taken)
        lessons.append((sentence, again, "" if misplaced == sentence else misplaced))
    return torch.tensor([row for row, *_ in found]), lessons
