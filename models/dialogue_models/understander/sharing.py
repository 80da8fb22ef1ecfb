"""Which blocks each language and task use: the seven rows of the paper's Table 2."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

from dialogue_models.errors import ModelError

if TYPE_CHECKING:
    from torch.nn import Module


class Route(NamedTuple):
    """The blocks of one language and task, by any names. Equal names are one shared block."""

    w2h: Sequence[str]
    """Their hidden states are summed (equation 15)."""
    h2o: Sequence[str]
    """Their logits are summed (equation 18). Each task has its own, since labels differ."""


Routes = dict[str, dict[str, Route]]
"""By language, then task."""


@dataclass(frozen=True)
class Strategy:
    route: Callable[[str, str], Route]
    """A pure function of a language and a task."""
    mixer: "Callable[[int, int], Module] | None" = None
    """Builds, from a route's number of W2H blocks and their width, what replaces their sum.

    The module takes a list of (batch, time, width) states, in the route's order, and returns one.
    """
    penalty: "Callable[[Routes, int], Module] | None" = None
    """Builds, from every route and the width, a loss that is added in training.

    The module takes a language, a task, that list of states and a (batch, time) mask of real words.
    """


def _row(w2h: Sequence[str], h2o: Sequence[str]) -> Strategy:
    def route(lang: str, task: str) -> Route:
        names = {"own": f"{lang}+{task}", "lang": lang, "task": task}
        return Route([names[kind] for kind in w2h], [names[kind] for kind in h2o])

    return Strategy(route)


STRATEGIES = {
    "a": _row(["own"], ["own"]),
    "b": _row(["lang"], ["own"]),
    "c": _row(["own"], ["task"]),
    "d": _row(["lang"], ["task"]),
    "e": _row(["own", "lang"], ["own"]),
    "f": _row(["own"], ["own", "task"]),
    "g": _row(["own", "lang"], ["own", "task"]),
}


def find_strategy(name: str, strategies: Mapping[str, Any]) -> Strategy:
    """The named strategy. A bare function stands for `Strategy(function)`."""
    if name not in strategies:
        raise ModelError(f"No sharing strategy is called {name!r}. Try {', '.join(strategies)}.")
    found = strategies[name]
    return found if isinstance(found, Strategy) else Strategy(found)


def resolve(strategy: Strategy, cells: Mapping[str, Sequence[str]]) -> Routes:
    routes: Routes = {lang: {} for lang in cells}
    for lang, tasks in cells.items():
        for task in tasks:
            w2h, h2o = strategy.route(lang, task)
            if not w2h or not h2o or isinstance(w2h, str) or isinstance(h2o, str):
                raise ModelError(
                    f"The sharing strategy must give {lang} and {task} two lists of block names, "
                    f"neither empty, not {w2h!r} and {h2o!r}."
                )
            routes[lang][task] = Route(list(w2h), list(h2o))
    return routes
