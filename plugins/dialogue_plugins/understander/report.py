"""The tables and plots of `dialogue evaluate`."""

import io
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from dialogue import Figure, Report, Table
from dialogue_models.understander.metrics import Guess, Outcome, guesses, measure, reliability

Cells = Mapping[tuple[str, str], Sequence[Guess]]
_CONFUSIONS = 15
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
    metrics, cells = measure(outcomes), guesses(outcomes)
    confusions = _confusions(cells)
    tasks = {(lang, task): metrics[lang]["tasks"][task] for lang, task in cells}
    slots = {(lang,): scores["slots"] for lang, scores in metrics.items() if "slots" in scores}
    rejection = {(lang,): scores["rejection"] for lang, scores in metrics.items()}
    tables = [
        _table(f"Labels, by {method}", tasks),
        _table("Slots, by exact span", slots),
        _table("Rejection", rejection),
        Table(
            "Worst confusions",
            ["Language", "Task", "Label", "Taken for", "Rows", "Examples"],
            [[*list(one.values())[:-1], "\n".join(one["examples"])] for one in confusions],
        ),
    ]
    parts: list[Table | Figure] = [table for table in tables if table.rows]
    if plots and cells:
        parts += [_reliability_plot(cells), _scope_plot(outcomes)]
    return Report({"method": method, "languages": metrics, "confusions": confusions}, parts)


def _table(title: str, lines: Mapping[Any, Mapping[str, float]]) -> Table:
    keys = [key for key in _HEADINGS if any(key in scores for scores in lines.values())]
    names = ["Language", "Task"][: max(map(len, lines), default=0)]
    rows = [[*name, *(_shown(scores.get(key)) for key in keys)] for name, scores in lines.items()]
    return Table(title, [*names, *(_HEADINGS[key] for key in keys)], rows)


def _shown(value: float | None) -> float | None:
    """Counts as they are, and shares as percentages."""
    return round(100 * value, 1) if isinstance(value, float) else value


def _confusions(cells: Cells) -> list[dict[str, Any]]:
    texts = defaultdict(list)
    for (lang, task), cell in cells.items():
        for guess in sorted(cell, key=lambda guess: -guess.confidence):
            if guess.label != guess.truth:
                texts[lang, task, guess.truth, guess.label].append(guess.text)
    worst = sorted(texts, key=lambda key: -len(texts[key]))[:_CONFUSIONS]
    return [
        dict(zip(("lang", "task", "label", "taken_for"), key, strict=True))
        | {"rows": len(texts[key]), "examples": texts[key][:_EXAMPLES]}
        for key in worst
    ]


def _reliability_plot(cells: Cells) -> Figure:
    axes = _axes("Confidence", "Share that was right")
    axes.plot([0, 1], [0, 1], color="grey", linestyle=":")
    for (lang, task), cell in cells.items():
        said, right, rows = zip(*reliability(cell), strict=True)
        areas = [8 + 300 * count / len(cell) for count in rows]
        axes.scatter(said, right, areas, alpha=0.6, label=f"{lang} {task}")
    return _figure("Calibration: dots on the line are honest, and larger ones hold more rows", axes)


def _scope_plot(outcomes: Sequence[Outcome]) -> Figure:
    axes = _axes("Threshold", "Share accepted")
    for outside, name in (False, "in scope"), (True, "out of scope"):
        if scores := [said.scope for row, said in outcomes if row.outside == outside]:
            axes.ecdf(scores, complementary=True, label=name)
    axes.set_xlim(0, 1)
    return _figure("What each `threshold` would accept", axes)


def _axes(across: str, up: str) -> Any:
    from matplotlib import figure

    return figure.Figure((7, 4), layout="constrained").add_subplot(xlabel=across, ylabel=up)


def _figure(title: str, axes: Any) -> Figure:
    import warnings

    from matplotlib import rc_context

    svg = io.StringIO()
    # Text stays text, so the browser's fonts draw Japanese names, and a $ is no formula.
    with rc_context({"svg.fonttype": "none", "text.parse_math": False}), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        axes.figure.legend(loc="outside right upper", frameon=False)
        axes.figure.savefig(svg, format="svg", metadata={"Date": None, "Creator": None})
    return Figure(title, svg.getvalue())
