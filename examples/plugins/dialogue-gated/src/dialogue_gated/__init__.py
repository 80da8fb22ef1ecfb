"""The sharing strategy `gated`: the paper's row g, with a learned gate in place of its sum."""

from typing import TYPE_CHECKING

from dialogue import hook
from dialogue_models.understander.sharing import Route, Strategy

if TYPE_CHECKING:
    from torch.nn import Module


def route(lang: str, task: str) -> Route:
    private = f"{lang}+{task}"
    return Route(w2h=[private, lang], h2o=[private, task])


def mixer(_blocks: int, width: int) -> "Module":
    # Only training calls this. A bot serves the exported graph, and must not import torch.
    from dialogue_gated.gate import Gate

    return Gate(width)


class GatedPlugin:
    @hook
    def sharing_strategies(self) -> dict[str, Strategy]:
        return {"gated": Strategy(route, mixer=mixer)}
