"""Reports as one HTML file that loads nothing else."""

import base64
from collections.abc import Mapping
from importlib.resources import files

from jinja2 import Environment

from dialogue import Report
from dialogue_plugins.trainer.display import cell_text


def html_page(title: str, reports: Mapping[str, Report]) -> str:
    environment = Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    # In an <img>, a plugin's SVG can run no script and its ids can't clash with another's.
    environment.filters["base64"] = lambda svg: base64.b64encode(svg.encode()).decode()
    environment.filters["cell"] = cell_text
    source = files("dialogue_plugins.trainer").joinpath("report.html").read_text(encoding="utf-8")
    return environment.from_string(source).render(title=title, reports=reports)
