"""The conformance suite: what every plugin must do, wherever it is hosted."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from dialogue import (
    TURN_HOOKS,
    Plugin,
    UserError,
    describe,
    installed_plugins,
    load_plugin,
    require_extra,
    suggestion,
)
from dialogue.config import Config, load_config, parse_config
from dialogue_models.understander.sharing import Routes, Strategy, find_strategy, resolve
from dialogue_plugins.authoring.odd_turns import Outcome, play

_INTERFERING = ("respond", "revise", "channel", "session_store")
_HOSTING = ("where", "replicas", "keys")


class Finding(NamedTuple):
    check: str
    faults: list[str]
    """Empty if the plugin passed."""


def check_plugin(name: str, config: Path | None = None) -> list[Finding]:
    """Check an installed plugin, one of a config's, or a .py file."""
    bot = load_config(config) if config else _plain_bot()
    table = _table(bot, name)
    if name.endswith(".py") and Path(name).is_file():
        name, table = Path(name).stem, {"file": Path(name).absolute()}
    elif name not in (known := sorted({*bot.plugins, *installed_plugins().names})):
        raise UserError(f"No plugin or plugin file is called `{name}`{suggestion(name, known)}.")
    findings: list[Finding] = []
    try:
        findings.extend(_checks(bot, name, table))
    except UserError as error:
        faults = [str(error)]
        if not config:
            hint = "If it needs settings or a model, pass --config."
            faults = [str(error).replace(f"{bot.path}: ", ""), hint]
        findings.append(Finding("loads and starts", faults))
    return findings


def _checks(bot: Config, name: str, table: dict[str, Any]) -> Iterator[Finding]:
    def hosted(where: str, others: dict[str, Any]) -> Config:
        tables = {name: table | {"where": where}} | others  # First, so that it is asked first.
        return parse_config({"languages": bot.languages, "plugins": tables}, bot.path)

    if "python" not in table:
        plugin = load_plugin(hosted("inline", {}), name)
        yield Finding(f"signatures ({', '.join(sorted(plugin.hooks))})", _unmarked(plugin))
        if "sharing_strategies" in plugin.hooks:
            yield Finding("sharing strategies", _strategy_faults(plugin))
        if plugin.hooks.keys() & {"session_store", "channel"}:
            return  # These can only be inline, and a check mustn't touch a user's store or users.
    others = _listeners(bot, name)
    # A process first: there a plugin that hangs or dies can't take the check with it.
    apart = play(hosted("process", others))
    yield Finding("loads and starts", [])
    errors = [f"{case}: {error}" for case, outcome in apart.items() for error in outcome.errors]
    invalid = [error for error in errors if any(f"{h} returned " in error for h in TURN_HOOKS)]
    crashes = [error for error in errors if error not in invalid]
    invalid += [f"{c}: tokens or slots don't match the text" for c in apart if apart[c].bad_spans]
    yield Finding("results are valid and serialisable", invalid)
    yield Finding(f"takes odd text ({len(apart)} cases)", crashes)
    if "python" not in table and not crashes:
        yield _compare(apart, *(play(hosted("inline", others)) for _ in range(2)))


def _compare(
    apart: dict[str, Outcome], inline: dict[str, Outcome], again: dict[str, Outcome]
) -> Finding:
    varies = inline != again
    faults = []
    for case, outcome in inline.items():
        faults += [f"{case}: inline, {error}" for error in outcome.errors if not apart[case].errors]
        for key, value in outcome.result.items():
            if not varies and value != (other := apart[case].result[key]):
                faults.append(f"{case}: `{key}` is {value!r:.60} inline, but {other!r:.60}")
    note = " (its answers vary by themselves, so only failures were compared)" if varies else ""
    return Finding(f"the same inline and in a process{note}", faults)


def _unmarked(plugin: Plugin) -> list[str]:
    return [
        f"`{hook}` lacks @hook, so it is never called"
        for hook in TURN_HOOKS
        if hook not in plugin.hooks and callable(getattr(plugin.instance, hook, None))
    ]


def _strategy_faults(plugin: Plugin) -> list[str]:
    try:
        strategies = plugin.call_now("sharing_strategies") or {}
        for name in strategies:
            strategy = find_strategy(name, strategies)
            routes = resolve(strategy, {"ja": ["intent"], "en": ["intent", "topic"]})
            if strategy.mixer or strategy.penalty:
                _try_modules(strategy, routes)
    except Exception as error:
        return [f"{describe(error)}: {error}"]
    return []


def _try_modules(strategy: Strategy, routes: Routes, width: int = 8) -> None:
    """Call the mixer and the penalty as training would."""
    require_extra("train", "torch")
    import torch

    penalty = strategy.penalty and strategy.penalty(routes, width)
    for lang, tasks in routes.items():
        for task, route in tasks.items():
            states = [torch.randn(2, 3, width, requires_grad=True) for _ in route.w2h]
            if strategy.mixer:
                mixed = strategy.mixer(len(states), width)(states)
                if mixed.shape != states[0].shape:
                    raise ValueError(f"the mixer turned {states[0].shape} into {mixed.shape}")
                mixed.sum().backward()
            if penalty is not None:
                loss = torch.as_tensor(
                    penalty(lang, task, states, torch.ones(2, 3, dtype=torch.bool))
                )
                if loss.numel() != 1 or not loss.isfinite():
                    raise ValueError("the penalty must be one finite number")


def _listeners(bot: Config, name: str) -> dict[str, Any]:
    """The bot's other local tokenizers, understanders and refiners."""
    tables = {}
    for other, table in bot.plugins.items():
        if other != name and table.where != "remote" and not table.python:
            hooks = load_plugin(bot, other).hooks
            if hooks.keys() & TURN_HOOKS and hooks.keys().isdisjoint(_INTERFERING):
                tables[other] = _table(bot, other)
    return tables


def _table(bot: Config, name: str) -> dict[str, Any]:
    table = bot.plugins.get(name)
    return table.model_dump(exclude_unset=True, exclude=set(_HOSTING)) if table else {}


def _plain_bot() -> Config:
    tables = {"languages": ["en", "ja"], "plugins": {"japanese": {}, "english": {}}}
    return parse_config(tables, Path("defaults"))
