"""Learning curves and attention heat maps, as SVG."""

import io
import warnings
from collections.abc import Mapping, Sequence
from typing import Any

import matplotlib
from matplotlib.figure import Figure
from matplotlib.ticker import LogFormatter
from numpy.typing import ArrayLike

# Text stays text, so the viewer draws Japanese with its own fonts and none need be installed here.
_STYLE: Any = {"svg.fonttype": "none", "svg.hashsalt": "dialogue", "text.parse_math": False}


@matplotlib.rc_context(_STYLE)
def learning_curves(curves: Mapping[str, Sequence[Mapping[str, Any]]]) -> str:
    figure = Figure(figsize=(6.4, 3.8), layout="constrained")
    axes = figure.subplots()
    for number, (name, checks) in enumerate(curves.items()):
        steps = [check["step"] for check in checks]
        for key, dashes in (("training", "--"), ("held_out", "-")):
            if checks[0][key] is not None:
                label = f"{name}, {key.replace('_', ' ')}"
                axes.plot(steps, [c[key] for c in checks], dashes, color=f"C{number}", label=label)
    axes.set(xlabel="step", ylabel="perplexity", yscale="log")
    axes.yaxis.set_major_formatter(LogFormatter())
    axes.yaxis.set_minor_formatter(LogFormatter(minor_thresholds=(2, 0.5)))
    axes.grid(alpha=0.3, which="both")
    axes.legend()
    return _svg(figure)


@matplotlib.rc_context(_STYLE)
def heat_map(prompt: Sequence[str], reply: Sequence[str], weights: ArrayLike) -> str:
    figure = Figure(
        figsize=(3.5 + 0.35 * len(reply), 1.8 + 0.3 * len(prompt)), layout="constrained"
    )
    axes = figure.subplots()
    figure.colorbar(axes.pcolormesh(weights, cmap="Blues", vmin=0, vmax=1), label="attention")
    axes.set_xticks([i + 0.5 for i in range(len(reply))], reply, rotation=45, ha="right")
    axes.set_yticks([i + 0.5 for i in range(len(prompt))], prompt)
    axes.set(xlabel="reply", ylabel="prompt")
    axes.invert_yaxis()
    return _svg(figure)


def _svg(figure: Figure) -> str:
    svg = io.StringIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # Only measured here, never drawn.
        figure.savefig(svg, format="svg", metadata={"Date": None, "Creator": None})
    return svg.getvalue()
