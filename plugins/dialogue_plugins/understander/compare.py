"""`dialogue compare`: the paper's Table 2, for any strategies on any config's data."""

import json
import statistics
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from dialogue.text import json_line
from dialogue_plugins.commands.options import AsJson, ConfigFile

if TYPE_CHECKING:
    from dialogue import Table
    from dialogue_models.understander.recipe import Recipe
    from dialogue_models.understander.rows import Row
    from dialogue_plugins.understander.training_job import TrainingJob

Scores = dict[str, dict[str, list[float]]]
"""By strategy, then by language and task: a percentage for each seed."""


def compare(
    config: ConfigFile,
    sharing: Annotated[
        list[str] | None,
        typer.Option(help="A strategy; repeat it, or use commas.", show_default="all of them"),
    ] = None,
    seeds: Annotated[int, typer.Option(min=1, help="How many models of each to train.")] = 5,
    out: Annotated[
        Path | None,
        typer.Option(help="Where finished runs are kept.", show_default="runs/ beside the config"),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Compare the understander's sharing strategies over several seeds. Run it again to resume."""
    from dialogue import UserError, require_extra
    from dialogue.config import load_config
    from dialogue_models.understander.sharing import find_strategy
    from dialogue_plugins.model_errors import as_user_errors
    from dialogue_plugins.trainer.display import print_table
    from dialogue_plugins.trainer.setup import training_setup
    from dialogue_plugins.understander.plugin import UnderstanderPlugin
    from dialogue_plugins.understander.training_data import TrainingData
    from dialogue_plugins.understander.training_job import TrainingJob

    require_extra("train", "torch", "sklearn")
    loaded = load_config(config)
    scores: Scores = {}
    with training_setup(loaded) as (plugins, bench), as_user_errors():
        found = [one.instance for one in plugins if isinstance(one.instance, UnderstanderPlugin)]
        if not found:
            raise UserError(f"{config} has no [plugins.understander] table.")
        training = TrainingJob(TrainingData(found[0].settings, found[0].context, {}), bench)
        if not training.data.for_network:
            raise UserError(f"{config} has only FAQ entries, which need no network to compare.")
        names = [name.strip() for listed in sharing or () for name in listed.split(",")]
        for name in names:
            find_strategy(name, training.strategies)
        test = training.rows(training.data.read(training.settings.test, "test").examples)
        runs = out or loaded.folder / "runs"
        for seed in range(training.recipe.seed, training.recipe.seed + seeds):
            for name in dict.fromkeys(names or training.strategies):
                recipe = replace(training.recipe, sharing=name, seed=seed)
                row = scores.setdefault(name, defaultdict(list))
                for cell, score in _run(training, recipe, test, runs).items():
                    row[cell].append(score)
    if as_json:
        summary = {n: {c: _summary(one) for c, one in row.items()} for n, row in scores.items()}
        print(json_line(summary))
    else:
        print_table(_table(scores, seeds))


def _run(
    training: "TrainingJob", recipe: "Recipe", test: "list[Row]", out: Path
) -> dict[str, float]:
    """One model's scores, from its file if an earlier command finished it."""
    from dialogue_models.bundle import write_atomically
    from dialogue_models.understander.metrics import headlines, measure
    from dialogue_plugins.understander.evaluation import cross_validate, predict_all
    from dialogue_plugins.understander.model import Model

    folder = out / training.digest(recipe, [test, training.settings.folds])[:16]
    result, name = folder / "metrics.json", f"{recipe.sharing}, seed {recipe.seed}"
    if not result.exists():
        if test:
            network = training.train(training.corpus, recipe, folder, name).open(training.views)
            outcomes, dev = predict_all(Model(network, None), test), network.manifest["metrics"]
        else:
            outcomes, dev = cross_validate(training, recipe, name), {}
        run = {"run": name, "metrics": measure(outcomes), "dev": dev}
        write_atomically(result, json.dumps(run).encode())
    run = json.loads(result.read_bytes())
    scores, on_dev = headlines(run["metrics"]), headlines(run["dev"])
    means = {"mean": scores, "dev mean": on_dev}
    return scores | {name: statistics.fmean(one.values()) for name, one in means.items() if one}


def _summary(scores: list[float]) -> dict[str, Any]:
    spread = statistics.stdev(scores) if len(scores) > 1 else 0.0
    return {"mean": statistics.fmean(scores), "spread": spread, "scores": scores}


def _table(scores: Scores, seeds: int) -> "Table":
    from dialogue import Table

    cells = list(dict.fromkeys(cell for row in scores.values() for cell in row))
    rows = [
        [name, *("{mean:.1f} ± {spread:.1f}".format(**_summary(row[cell])) for cell in cells)]
        for name, row in scores.items()
    ]
    title = f"Accuracy % (F1 for slots): mean ± standard deviation of {seeds} seeds"
    return Table(title, ["Sharing", *cells], rows)
