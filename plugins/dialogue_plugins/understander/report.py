"""The tables and plots of `dialogue evaluate`."""

import io
import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import Any

from dialogue import Figure, Report, Table
from dialogue_models.understander.metrics import Guess, Outcome, guesses, measure, reliability
from dialogue_models.understander.rows import main_task, task_labels

Cells = Mapping[tuple[str, str], Sequence[Guess]]
_MAIN_CONFUSIONS = 25
_OTHER_CONFUSIONS = 5
_WEAKEST = 15
_PANELS_ACROSS = 4
_EXAMPLES = 3
_HEADINGS = {
    "rows": "Rows",
    "accuracy": "Accuracy %",
    "macro_f1": "Macro-F1 %",
    "calibration_error": "Calibration error %",
    "marked": "Slots",
    "precision": "Precision %",
    "recall": "Recall %",
    "f1": "F1 %",
    "in_scope_rows": "In scope",
    "in_scope_accepted": "Accepted %",
    "out_of_scope_rows": "Out of scope",
    "out_of_scope_rejected": "Rejected %",
    "accuracy_at_70_recall": "Accuracy % at 70% rejected",
}


def report(outcomes: Sequence[Outcome], method: str, plots: bool) -> Report:
    metrics, main = measure(outcomes), main_task(task_labels(row for row, _ in outcomes))
    by_task = sorted(guesses(outcomes).items(), key=lambda cell: (cell[0][1] != main, cell[0][1]))
    cells = dict(by_task)
    confusions, labels = _confusions(cells), _label_scores(cells)
    weakest = [one for one in labels if one["task"] == main and one["recall"] < 1][:_WEAKEST]
    tasks = {(lang, task): metrics[lang]["tasks"][task] for lang, task in cells}
    slots = {(lang,): scores["slots"] for lang, scores in metrics.items() if "slots" in scores}
    rejection = {(lang,): scores["rejection"] for lang, scores in metrics.items()}
    tables = [
        _table(f"Labels, by {method}", tasks),
        _table("Slots, by exact span", slots),
        _table("Rejection", rejection),
        *(_confusion_table(key, cell, confusions, key[1] == main) for key, cell in cells.items()),
        Table(
            f"The weakest labels of {main}",
            ["Language", "Label", "Rows", "Recall %"],
            [[one["lang"], one["label"], one["rows"], _shown(one["recall"])] for one in weakest],
        ),
    ]
    parts: list[Table | Figure] = [table for table in tables if table.rows]
    if plots and cells:
        parts += [_reliability_plot(cells), _scope_plot(outcomes)]
    details = {"confusions": confusions, "labels": labels}
    return Report({"method": method, "languages": metrics, **details}, parts)


def _table(title: str, lines: Mapping[Any, Mapping[str, float]]) -> Table:
    keys = [key for key in _HEADINGS if any(key in scores for scores in lines.values())]
    names = ["Language", "Task"][: max(map(len, lines), default=0)]
    rows = [[*name, *(_shown(scores.get(key)) for key in keys)] for name, scores in lines.items()]
    return Table(title, [*names, *(_HEADINGS[key] for key in keys)], rows)


def _shown(value: float | None) -> float | None:
    """Counts as they are, and shares as percentages."""
    return round(100 * value, 1) if isinstance(value, float) else value


def _confusions(cells: Cells) -> list[dict[str, Any]]:
    """In the cells' order, and within each the commonest first."""
    found = []
    for (lang, task), cell in cells.items():
        texts = defaultdict(list)
        for guess in sorted(cell, key=lambda guess: -guess.confidence):
            if guess.label != guess.truth:
                texts[guess.truth, guess.label].append(guess.text)
        for (label, taken_for), wrong in sorted(texts.items(), key=lambda pair: -len(pair[1])):
            names = {"lang": lang, "task": task, "label": label, "taken_for": taken_for}
            found.append(names | {"rows": len(wrong), "examples": wrong[:_EXAMPLES]})
    return found


def _confusion_table(
    key: tuple[str, str], cell: Sequence[Guess], confusions: Sequence[dict[str, Any]], is_main: bool
) -> Table:
    own = [one for one in confusions if (one["lang"], one["task"]) == key]
    shown = own[: _MAIN_CONFUSIONS if is_main else _OTHER_CONFUSIONS]
    wrong = sum(one["rows"] for one in own)
    title = f"Confusions of {key[1]} in {key[0]}: {wrong:,} of {len(cell):,} rows"
    return Table(
        title + f", the commonest {len(shown)} pairs" * (len(shown) < len(own)),
        ["Label", "Taken for", "Rows", "Examples"],
        [[c["label"], c["taken_for"], c["rows"], "\n".join(c["examples"])] for c in shown],
    )


def _label_scores(cells: Cells) -> list[dict[str, Any]]:
    """Every label's recall, lowest first."""
    hits = defaultdict(list)
    for (lang, task), cell in cells.items():
        for guess in cell:
            hits[lang, task, guess.truth].append(guess.label == guess.truth)
    scores: list[dict[str, Any]] = [
        {"lang": lang, "task": task, "label": label, "rows": len(one), "recall": fmean(one)}
        for (lang, task, label), one in hits.items()
    ]
    return sorted(scores, key=lambda score: (score["recall"], -score["rows"]))


def _reliability_plot(cells: Cells) -> Figure:
    across = min(len(cells), _PANELS_ACROSS)
    down = math.ceil(len(cells) / across)
    figure = _blank(2.4 * across + 0.4, 2.4 * down + 0.4)
    figure.supxlabel("Confidence", size="medium")
    figure.supylabel("Share that was right", size="medium")
    for place, ((lang, task), cell) in enumerate(cells.items(), 1):
        axes = figure.add_subplot(down, across, place, xticks=[0, 0.5, 1], yticks=[0, 0.5, 1])
        axes.set_title(f"{task}, {lang}", size="medium", parse_math=False)
        axes.plot([0, 1], [0, 1], color="grey", linestyle=":")
        said, right, rows = zip(*reliability(cell), strict=True)
        areas = [8 + 300 * count / len(cell) for count in rows]
        axes.scatter(said, right, areas, alpha=0.7, clip_on=False)
    title = "Calibration: dots on the line are honest, and larger ones hold more rows"
    return _as_svg(title, figure)


def _scope_plot(outcomes: Sequence[Outcome]) -> Figure:
    axes = _blank(7, 4).add_subplot(xlabel="Threshold", ylabel="Share accepted")
    for outside, name in (False, "in scope"), (True, "out of scope"):
        if scores := [said.scope for row, said in outcomes if row.outside == outside]:
            axes.ecdf(scores, complementary=True, label=name)
    axes.set_xlim(0, 1)
    axes.figure.legend(loc="outside right upper", frameon=False)
    return _as_svg("What each `threshold` would accept", axes.figure)


def _blank(width: float, height: float) -> Any:
    from matplotlib import figure

    return figure.Figure((width, height), layout="constrained")


def _as_svg(title: str, figure: Any) -> Figure:
    import warnings

    from matplotlib import rc_context

    svg = io.StringIO()
    # Text stays text, so the browser's fonts draw Japanese names.
    with rc_context({"svg.fonttype": "none"}), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        figure.savefig(svg, format="svg", metadata={"Date": None, "Creator": None})
    return Figure(title, svg.getvalue())
