"""A control for the paper's Table 2: as many blocks on each route as g has, and none shared."""

from dialogue import hook
from dialogue_models.understander.sharing import Route


def doubled(lang: str, task: str) -> Route:
    return Route(w2h=[f"{lang}+{task}", f"{lang}+{task}+2"], h2o=[lang, f"{lang}+2"])


@hook
def sharing_strategies():
    return {"doubled": doubled}
