"""How well the reader tells that a speaker has finished, and what a read costs.

python benchmarks/reader.py DATA_FOLDER [--half report|tune] [--graph FILE]

Texts have no punctuation or capitals, which would give the answer away. PriMock57's dev split has
too few pauses to halve, so all of it is used.
"""

import argparse
import statistics
import time
from itertools import product
from pathlib import Path
from random import Random

import numpy as np
from forms import BOOKING, in_half, rows

from dialogue_models.reader.model import GRAPH, Reader
from dialogue_models.reader.rebuild.augment import unpunctuated, word_ends
from dialogue_models.reader.rebuild.pauses import pauses

CUT_OFF = 0.05


def whole_against_cut(reader: Reader, turns: list[tuple[str, str]], lang: str) -> str:
    """Each turn of two or more words, whole and cut after a random word."""
    random, wholes, cuts = Random(0), [], []
    for question, text in turns:
        text = unpunctuated(text).strip()
        if ends := word_ends(text, lang):
            wholes.append(reader.read(question, text).finished >= 0.5)
            cuts.append(reader.read(question, text[: random.choice(ends)]).finished < 0.5)
    whole, cut = np.mean(wholes), np.mean(cuts)
    return f"{(whole + cut) / 2:.1%} of {len(wholes)} pairs (whole {whole:.1%}, cut {cut:.1%})"


def waits(reader: Reader, consultations: list[dict], speakers: set[str]) -> str:
    """The least mean wait at turns' ends that cuts off no more than 5% of pauses within turns.

    With the reader, the wait is short above a threshold of `finished` and long below it. As for
    silence alone, the settings are the best for these pauses.
    """
    found = [pause for row in consultations for pause in pauses(row) if pause.speaker in speakers]
    scores = np.array([reader.read(p.question, unpunctuated(p.text)).finished for p in found])
    is_end = np.array([pause.seconds is None for pause in found])
    seconds = np.array([pause.seconds for pause in found if pause.seconds])
    allowed = int(CUT_OFF * len(seconds))
    silence = np.sort(seconds)[-allowed - 1]
    best = (silence, 0.0, silence, silence)
    for threshold, short in product(np.arange(0.05, 1, 0.05), np.arange(0.2, silence, 0.1)):
        sure = scores[~is_end] >= threshold
        left = allowed - (seconds[sure] > short).sum()
        if 0 <= left < (~sure).sum():
            long = max(np.sort(seconds[~sure])[-left - 1], short)
            mean = np.where(scores[is_end] >= threshold, short, long).mean()
            best = min(best, (mean, threshold, short, long))
    ranked = (scores[is_end, None] > scores[~is_end]).mean()
    return (
        f"{len(seconds)} pauses, {is_end.sum()} ends, AUC {ranked:.2f}; "
        f"silence alone {silence:.2f} s; "
        "with the reader {:.2f} s (from {:.2f}, wait {:.1f} s, else {:.1f} s)".format(*best)
    )


def cost(reader: Reader, question: str, text: str) -> float:
    times = []
    for _ in range(30):
        began = time.process_time()
        reader.read(question, text)
        times.append(time.process_time() - began)
    return statistics.median(times) * 1000


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--half", choices=["report", "tune"], default="report")
    parser.add_argument("--graph", type=Path, default=GRAPH)
    options = parser.parse_args()
    reader = Reader(options.graph.read_bytes())

    def dev(corpus: str, lang: str) -> list[dict]:
        return [row for row in rows(options.data, corpus, lang) if in_half(row, options.half)]

    english = [
        (BOOKING[row["asked_for"][0].split("_")[-1]]["en"] if row["asked_for"] else "", row["text"])
        for row in dev("restaurants-8k", "en")
    ]
    japanese = [
        (first["text"], second["text"])
        for first, second, *_ in (row["turns"] for row in dev("asdc-exchanges", "ja"))
        if (first["speaker"], second["speaker"]) == ("agent", "user")
    ]
    print("Whole against cut, RESTAURANTS-8K:", whole_against_cut(reader, english, "en"))
    print("Whole against cut, ASDC:", whole_against_cut(reader, japanese[::3], "ja"))
    for speakers in ({"patient"}, {"patient", "doctor"}):
        result = waits(reader, rows(options.data, "primock57", "en"), speakers)
        print(f"PriMock57, {' and '.join(sorted(speakers))}: {result}")
    for question, text in [
        ("For how many people?", "four of us please"),
        ("お日にちはいつですか？", "来週の金曜の夜7時に大人2人と子供1人で"),
        ("お名前を教えてください。", "来週の金曜の夜に大人二人と子供一人で、" * 52),
    ]:
        print(f"{len(text):4} code points: {cost(reader, question, text):.2f} ms of CPU")


if __name__ == "__main__":
    main()
