"""Setting up a config's plugins for training."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any

from dialogue import LocalPipeline, Plugin, UserError, Workbench, local_plugins
from dialogue.config import Config
from dialogue_plugins.trainer.display import progress_bars


@contextmanager
def training_setup(
    config: Config, *, force: bool = False, plots: bool = False
) -> Iterator[tuple[list[Plugin], Workbench]]:
    """The plugins, and a bench that shows their progress on stderr."""
    plugins = local_plugins(config)
    with closing(LocalPipeline(plugins)) as pipeline, progress_bars() as progress:
        strategies = _strategies(plugins)
        bench = Workbench(pipeline.tokenize, pipeline.catalog, strategies, progress, force, plots)
        yield plugins, bench


def _strategies(plugins: list[Plugin]) -> dict[str, Any]:
    strategies: dict[str, Any] = {}
    for plugin in plugins:
        offered = plugin.call_now("sharing_strategies") or {}
        for name, strategy in offered.items():
            if strategies.setdefault(name, strategy) != strategy:
                raise UserError(f"Two plugins offer a sharing strategy called `{name}`.")
    return strategies
