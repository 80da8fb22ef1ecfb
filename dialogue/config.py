"""A bot's TOML config."""

import re
import tomllib
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeVar, get_args

from pydantic import BaseModel, ConfigDict, Field, PrivateAttr, ValidationError, model_validator

from dialogue.api.settings import ConfigPath, Context, Settings
from dialogue.errors import UserError, suggestion
from dialogue.text import strings_in

__all__ = ["Config", "Count", "load_config", "parse_config", "read_toml", "validated"]

_NEIGHBOURS = ("*.toml", "*.py", "manifest.json")
_DEFAULTS = ("models/*/manifest.json", "corrections.jsonl")
"""Where plugins look for what the config doesn't name."""

M = TypeVar("M", bound=BaseModel)
Count = Annotated[int, Field(gt=0)]
"""A setting that is a positive integer."""


class PluginConfig(Settings):
    """How a plugin is hosted. The other keys of its table are the plugin's own settings."""

    model_config = ConfigDict(extra="allow")

    where: Literal["inline", "process", "remote"] = "inline"
    timeout: float = Field(default=10, gt=0)
    """Seconds that a call, or each piece of a streamed reply, may take."""
    file: ConfigPath | None = None
    """A Python file that holds the plugin, in place of an installed package."""
    python: ConfigPath | None = None
    """The interpreter of another environment to run it in."""
    replicas: Count = 1
    """How many processes to run."""
    keys: list[ConfigPath] = []
    """Public keys of the remote hosts that may serve it."""

    @model_validator(mode="after")
    def _fits_its_host(self) -> Self:
        for key, where in (("python", "process"), ("replicas", "process"), ("keys", "remote")):
            if key in self.model_fields_set and self.where != where:
                raise ValueError(f'`{key}` needs where = "{where}"')
        return self


class Fallback(Settings):
    """The last resort's replies, by language."""

    unknown: dict[str, str] = {}
    """When every responder abstains."""
    unclear: dict[str, str] = {}
    """When the recogniser wasn't sure what it heard."""
    failed: dict[str, str] = {}
    """When a plugin failed and no other answered."""
    unsaved: dict[str, str] = {}
    """When a responder ran, but its reply or state was over a limit."""
    late: dict[str, str] = {}
    """After a timer's reply that comes over five minutes late. `{ago}` says how long."""


class Limits(Settings):
    utterance: Count = 1000
    """Code points in an utterance."""
    data: Count = 16 * 1024
    """Bytes in a message's `metadata` or an event's `data`."""
    reply: Count = 20_000
    """Code points in a reply."""
    state: Count = 256 * 1024
    """Bytes in a session's state and timers."""
    queue: int = Field(default=64, ge=16)
    """Turns waiting or running in one session."""
    turns: Count = 20_000
    """Turns waiting or running in all."""
    subscriptions: Count = 20_000
    rate: Count = 200
    """Messages a second from one client key. Local clients have no limit."""


class Keys(Settings):
    server: ConfigPath
    """The bot's secret key file."""
    clients: list[ConfigPath] = []
    """Public keys of the clients that may connect."""


class Log(Settings):
    level: Literal["debug", "info", "warning", "error"] = "info"
    """`debug` adds a line for each turn."""
    format: Literal["auto", "json", "text"] = "auto"
    """`auto` is text on a terminal and JSON elsewhere."""
    text: bool = False
    """Log what users say, and exceptions' messages, which may quote them."""


class Config(Settings):
    languages: list[Annotated[str, Field(pattern=r"^[a-z]{2,3}$")]] = Field(min_length=1)
    """Language codes. A session starts in the first."""
    plugins: dict[str, PluginConfig] = {}
    """Responders are asked in this order."""
    fallback: Fallback = Field(default_factory=Fallback)
    min_confidence: float = Field(default=0.4, ge=0, le=1)
    """Below this recogniser confidence the bot asks the user to say it again."""
    history: int = Field(default=8, ge=0, le=1000)
    """How many past exchanges plugins are shown."""
    expire_after_days: float | None = Field(default=None, gt=0)
    """Delete stored turns, and idle sessions, once they are this old."""
    plugin_bind: str | None = None
    """The endpoint that remote plugin hosts connect to."""
    keys: Keys | None = None
    limits: Limits = Field(default_factory=Limits)
    log: Log = Field(default_factory=Log)

    _path: Path = PrivateAttr()

    @model_validator(mode="before")
    @classmethod
    def _http_is_a_plugin(cls, data: Any) -> Any:
        """`[http]` is short for `[plugins.http]`."""
        match data:
            case {"http": _, "plugins": {"http": _}}:
                raise ValueError("[http] and [plugins.http] are the same table; keep one")
            case {"http": http, **rest} if isinstance(plugins := rest.get("plugins", {}), dict):
                return rest | {"plugins": plugins | {"http": http}}
        return data

    @model_validator(mode="after")
    def _remote_plugins_can_connect(self) -> Self:
        for name, plugin in self.plugins.items():
            if plugin.where == "remote" and self.plugin_bind is None:
                raise ValueError(f"plugins.{name} is remote, so the config needs `plugin_bind`")
        return self

    @property
    def path(self) -> Path:
        return self._path

    @property
    def folder(self) -> Path:
        return self._path.parent

    @property
    def state(self) -> Path:
        """Where sessions and sockets live unless `--state` says otherwise."""
        return self.folder / ".dialogue" / self._path.stem

    def files(self) -> set[Path]:
        """The config, the files that it names, and the code, TOML and bundles beside those."""
        paths = {self.path}
        for text in strings_in(self.model_dump(mode="json", include={"plugins", "keys"})):
            with suppress(OSError, ValueError):  # Most strings aren't paths.
                if (self.folder / text).exists():
                    paths.add(self.folder / text)
                elif "*" in text and "**" not in text:
                    paths |= set((self.folder / text).parent.glob(Path(text).name))
        folders = {path if path.is_dir() else path.parent for path in paths}
        paths |= {path for folder in folders for kind in _NEIGHBOURS for path in folder.glob(kind)}
        paths |= {path for default in _DEFAULTS for path in self.folder.glob(default)}
        return paths - folders

    def with_plugin(self, name: str, **settings: Any) -> Self:
        """This config with the plugin turned on, and these keys set in its table."""
        table = self.plugins.get(name, PluginConfig()).model_copy(update=settings)
        return self.model_copy(update={"plugins": self.plugins | {name: table}})

    def context(self, name: str, state: Path | None = None) -> Context:
        return Context(name, tuple(self.languages), self.folder, state or self.state, self)


def load_config(path: Path | str) -> Config:
    """Read and check a config file."""
    return parse_config(read_toml(Path(path)), Path(path))


def parse_config(data: dict[str, Any], path: Path) -> Config:
    """A config from its tables, as if they had been read from `path`."""
    config = validated(Config, data, path)
    config._path = path.absolute()
    return config


def read_toml(path: Path) -> dict[str, Any]:
    """Read a file that a user wrote, or raise a `UserError` that says what is wrong with it."""
    try:
        return tomllib.loads(text := path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise UserError(f"Can't read {path}: {error.strerror}") from None
    except UnicodeError:
        raise UserError(f"{path} is not UTF-8, which TOML requires. Save it as UTF-8.") from None
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise UserError(f"{path} is not valid TOML: {error}{_look_alike(text, error)}") from None


def _look_alike(text: str, error: Exception) -> str:
    """Names a wide space or a curly quote at the error's place, where the line looks right."""
    place = re.search(r"line (\d+), column (\d+)", str(error))
    found = text.split("\n")[int(place[1]) - 1][int(place[2]) - 1 :][:1] if place else ""
    if found.isascii():
        return ""
    name = unicodedata.name(found, "special").lower()
    return f". The character there ({name}) is allowed only inside quotes."


def validated(model: type[M], data: Any, path: Path, section: str = "") -> M:
    """Check a table of the file at `path`, resolving its paths beside that file."""
    try:
        return model.model_validate(data, context={"folder": path.absolute().parent})
    except ValidationError as error:
        problems = []
        for problem in error.errors()[:10]:
            key = ".".join(filter(None, [section, *map(str, problem["loc"])]))
            cause = problem["msg"].removeprefix("Value error, ")
            if problem["type"] == "extra_forbidden":
                known = {*_keys(model, set()), *(PluginConfig.model_fields if section else ())}
                typed = str(problem["loc"][-1])
                cause = "unknown key" + suggestion(typed, sorted(known - {typed}))
            problems.append(f"{path}: {key}: {cause}" if key else f"{path}: {cause}")
        raise UserError("\n".join(problems)) from None


def _keys(annotation: Any, seen: set[type]) -> Iterator[str]:
    for inner in get_args(annotation):
        yield from _keys(inner, seen)
    if hasattr(annotation, "model_fields") and annotation not in seen:
        seen.add(annotation)
        for name, field in annotation.model_fields.items():
            yield field.alias or name
            yield from _keys(field.annotation, seen)
