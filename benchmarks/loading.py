"""CPU time to read 200,000 bilingual examples with slots, in each format.

python benchmarks/loading.py [ROWS]
"""

import csv
import json
import sys
import tempfile
import time
from pathlib import Path

import openpyxl

from dialogue import guess_language
from dialogue_models.data.examples import read_examples
from dialogue_models.data.languages import Detector

DETECTOR = Detector(guess_language)


def write_files(folder: Path, count: int) -> list[Path]:
    sentences = (
        "wake me at [{}](time) on [friday](date)",
        "[金曜日](date)の[{}時](time)に起こして",
    )
    rows = [(sentences[n % 2].format(n), f"intent_{n % 60}") for n in range(count)]
    paths = [folder / f"examples.{suffix}" for suffix in ("csv", "jsonl", "xlsx")]
    with paths[0].open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("text", "intent"), *rows])
    with paths[1].open("w", encoding="utf-8") as file:
        for row in read_examples([paths[0]], detector=DETECTOR):
            slots = [span._asdict() for span in row.slots or ()]
            record = {"text": row.text, "lang": row.lang, "labels": row.labels, "slots": slots}
            print(json.dumps(record, ensure_ascii=False), file=file)
    workbook = openpyxl.Workbook(write_only=True)
    sheet = workbook.create_sheet()
    for cells in [("text", "intent"), *rows]:
        sheet.append(cells)
    workbook.save(paths[2])
    return paths


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        for path in write_files(Path(folder), int(sys.argv[1]) if sys.argv[1:] else 200_000):
            started = time.process_time()
            count = len(read_examples([path], detector=DETECTOR))
            print(f"{path.suffix:7}{count:,} rows in {time.process_time() - started:.2f} s")


if __name__ == "__main__":
    main()
