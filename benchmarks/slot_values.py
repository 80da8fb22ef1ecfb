"""Score the value parsers on other parsers' test cases.

    python benchmarks/slot_values.py FOLDER [--split study|report] [--errors]

FOLDER holds `*.jsonl.gz` files whose rows have `lang`, `type`, `text`, `now`, the accepted values
in `right` and a peer's other readings in `also`. A hash of the text sets a quarter aside to be
reported, so that the rest can be studied. A case is read as a rule reads it: the first option of
the one value of its type, and nothing if there are several. "Other" is a first option that is a
peer's other reading, or whose second option is right, in which case a form asks which was meant.
"""

import argparse
import gzip
import json
import math
import time
import zlib
from collections import Counter, defaultdict
from datetime import datetime
from pathlib import Path
from typing import Any

from dialogue import fold
from dialogue_plugins.entities.scan import scan

CALENDAR = ("date", "time", "duration")


def options_of(case: dict[str, Any]) -> tuple[object, ...]:
    kind = "number" if case["type"] == "integer" else case["type"]
    values = scan(fold(case["text"], punctuation=True), datetime.fromisoformat(case["now"]))
    readings = {found.options for found in values if found.kind == kind}
    options = readings.pop() if len(readings) == 1 else ()
    return tuple(each for each in options if case["type"] != "integer" or isinstance(each, int))


def outcome(case: dict[str, Any], options: tuple[object, ...]) -> str:
    if not options:
        return "none" if case["right"] else "right"
    if isinstance(value := options[0], int | float):
        same = any(math.isclose(value, right, rel_tol=1e-6) for right in case["right"])
        return "right" if same else "wrong"
    if value in case["right"]:
        return "right"
    return "other" if value in case["also"] or set(options) & set(case["right"]) else "wrong"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--split", choices=["study", "report"], default="report")
    parser.add_argument("--errors", action="store_true", help="list the cases that aren't right")
    arguments = parser.parse_args()
    cases = [
        case
        for path in sorted(arguments.folder.glob("*.jsonl.gz"))
        for case in map(json.loads, gzip.decompress(path.read_bytes()).splitlines())
        if (zlib.crc32(case["text"].encode()) % 4 == 3) == (arguments.split == "report")
    ]
    counts: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    for case in cases:
        result = outcome(case, options := options_of(case))
        counts[case["lang"], case["type"]][result] += 1
        if case["type"] in CALENDAR:
            counts[case["lang"], "/".join(CALENDAR)][result] += 1
        if arguments.errors and result != "right":
            print(result, *(case[key] for key in ("type", "now", "text", "right")), options)
    outcomes = "right", "none", "other", "wrong"
    print(f"{'':22}cases", *(f"{name:>6}" for name in outcomes))
    for (lang, kind), count in sorted(counts.items()):
        shares = (f"{count[name] / count.total():6.1%}" for name in outcomes)
        print(f"{lang} {kind:19}{count.total():5}", *shares)
    started = time.process_time()
    for case in cases:
        options_of(case)
    print(f"{(time.process_time() - started) / len(cases) * 1e6:.0f} µs of CPU a case")


if __name__ == "__main__":
    main()
