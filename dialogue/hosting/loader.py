"""Finding, building and calling a plugin in this process."""

import functools
import importlib.util
import inspect
import sys
import uuid
from collections.abc import Mapping
from importlib.metadata import EntryPoints, entry_points
from pathlib import Path
from typing import Any

import pluggy

from dialogue.api import hooks
from dialogue.api.settings import Settings
from dialogue.config import Config, PluginConfig, validated
from dialogue.errors import UserError, describe, suggestion
from dialogue.runtime.threads import Workers, wait_for

PLUGIN_GROUP = "dialogue.plugins"


class Plugin:
    """A plugin's `instance` and its `hooks` by name, in this process."""

    def __init__(self, name: str, instance: object) -> None:
        manager = pluggy.PluginManager("dialogue")
        manager.add_hookspecs(hooks)
        try:
            manager.register(instance, name)
            manager.check_pending()
        except pluggy.PluginValidationError as error:
            raise UserError(f"Plugin `{name}` doesn't fit this version's hooks: {error}") from None
        self.name = name
        self.instance = instance
        self.hooks = {
            caller.name: caller.get_hookimpls()[0]
            for caller in manager.get_hookcallers(instance) or []
        }
        if not self.hooks:
            raise UserError(f"Plugin `{name}` has no function marked with @dialogue.hook.")
        self.workers = Workers()

    def bind(self, hook: str, arguments: Mapping[str, Any]) -> functools.partial[Any]:
        """The hook's function with those of the arguments that it takes."""
        found = self.hooks[hook]
        names = (*found.argnames, *found.kwargnames)
        return functools.partial(
            found.function, **{n: arguments[n] for n in names if n in arguments}
        )

    async def call(self, hook: str, **arguments: Any) -> Any:
        """Await a hook, on a thread unless it is async. A hook that the plugin lacks gives None."""
        if hook not in self.hooks:
            return None
        function = self.bind(hook, arguments)
        if inspect.iscoroutinefunction(function.func):
            return await function()
        result = await self.workers.run(function)
        return await result if inspect.isawaitable(result) else result

    def call_now(self, hook: str, **arguments: Any) -> Any:
        """Like `call`, but blocking, and a plain hook runs on this thread, where Ctrl-C lands."""
        result = self.bind(hook, arguments)() if hook in self.hooks else None
        return wait_for(result) if inspect.iscoroutine(result) else result


def load_plugin(config: Config, name: str, state: Path | None = None) -> Plugin:
    """Import and build the plugin with its table of the config. It isn't started."""
    table = config.plugins.get(name) or PluginConfig()
    try:
        found = _from_file(table.file) if table.file else _installed(config, name)
        model = getattr(found, "Settings", Settings) if inspect.isclass(found) else Settings
        offered = {
            "settings": validated(model, table.model_extra, config.path, f"plugins.{name}"),
            "context": config.context(name, state),
        }
        if inspect.isclass(found):
            wanted = inspect.signature(found).parameters
            found = found(**{key: value for key, value in offered.items() if key in wanted})
    except UserError:
        raise
    except (Exception, SystemExit) as error:
        raise UserError(f"Plugin `{name}` failed to load: {describe(error)}: {error}") from error
    return Plugin(name, found)


def local_plugins(config: Config, state: Path | None = None) -> list[Plugin]:
    """Every configured plugin that lives in this Python environment."""
    return [
        load_plugin(config, name, state)
        for name, table in config.plugins.items()
        if table.where != "remote" and table.python is None
    ]


@functools.cache
def installed_plugins() -> EntryPoints:
    """The entry points of every installed plugin."""
    return entry_points(group=PLUGIN_GROUP)


def _installed(config: Config, name: str) -> Any:
    if name not in installed_plugins().names:
        installed_plugins.cache_clear()  # It may have been installed while the bot was running.
    installed = installed_plugins()
    if name not in installed.names:
        names = sorted(installed.names)
        raise UserError(
            f"{config.path}: plugins.{name}: no such plugin is installed{suggestion(name, names)}. "
            f"Installed: {', '.join(names)}. For a plugin in a Python file, set `file`."
        )
    return installed[name].load()


def _from_file(path: Path) -> Any:
    """The file's one class with hooks, or else the module, whose functions may be hooks."""
    module = import_file(path)
    classes = [
        value
        for value in vars(module).values()
        if inspect.isclass(value)
        and value.__module__ == module.__name__
        and any(hasattr(member, "dialogue_impl") for _, member in inspect.getmembers(value))
    ]
    if len(classes) > 1:
        raise UserError(f"{path} has {len(classes)} classes with hooks; a plugin file has one.")
    return classes[0] if classes else module


def import_file(path: Path) -> Any:
    """Run a user's Python file afresh, so that a reload sees its edits."""
    try:
        source = path.read_bytes()
    except OSError as error:
        raise UserError(f"Can't read {path}: {error.strerror}") from None
    name = f"{path.stem}_{uuid.uuid5(uuid.NAMESPACE_URL, str(path)).hex[:8]}"
    spec = importlib.util.spec_from_loader(name, None, origin=str(path))
    assert spec is not None
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    module.__file__ = str(path)
    # Not through the import system, whose bytecode cache misses an edit within the same second.
    exec(compile(source, path, "exec"), vars(module))
    return module
