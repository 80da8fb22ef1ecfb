"""pytest fixtures that drive one plugin or a whole bot. pytest finds them by itself."""

import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any, Unpack

import pytest

from dialogue.api.values import Json
from dialogue.bot import Bot
from dialogue.client import Client, Connection, TurnOptions
from dialogue.config import Config, Log, load_config, parse_config
from dialogue.messages import Parsed, Reply
from dialogue.runtime.logs import configure_logs
from dialogue.runtime.threads import wait_for

__all__ = ["RunningBot", "start_bot", "start_plugin"]


class RunningBot:
    """A real bot, on real sockets, for blocking tests."""

    def __init__(self, config: Config, stack: ExitStack, **options: Any) -> None:
        self._ahead = 0.0
        self._stack = stack.enter_context(ExitStack())
        self.bot = Bot(config, clock=lambda: time.time() + self._ahead, **options)
        wait_for(self.bot.__aenter__())
        self._stack.callback(lambda: wait_for(self.bot.__aexit__()))
        self.endpoint = self.bot.endpoint
        self.client = self.connect(session="test")

    def connect(self, endpoint: str | None = None, **options: Unpack[Connection]) -> Client:
        """Another client, with a session of its own unless one is named."""
        return self._stack.enter_context(Client(endpoint or self.endpoint, **options))

    def say(self, text: str, **options: Unpack[TurnOptions]) -> Reply:
        return self.client.say(text, **options)

    def event(self, name: str, data: Json | None = None, **options: Unpack[TurnOptions]) -> Reply:
        return self.client.event(name, data, **options)

    def parse(self, text: str, lang: str | None = None) -> Parsed:
        """The text's tokens and understanding, with no responder asked."""
        return self.client.parse(text, lang)

    def state(self, session: str = "test") -> Json:
        return wait_for(self.bot.session_state(session))

    def advance(self, seconds: float) -> None:
        """Move the bot's clock on, and fire the timers that fall due."""
        self._ahead += seconds
        wait_for(self.bot.fire_timers())

    def reload(self) -> None:
        wait_for(self.bot.reload())

    def stop(self) -> None:
        self._stack.close()


StartBot = Callable[..., RunningBot]


@pytest.fixture
def start_bot(tmp_path: Path) -> Iterator[StartBot]:
    """`start_bot(config, files={...})` runs a bot from a config's path, or from its TOML text.

    Text and `files` are written into `tmp_path`. Other keywords go to `Bot`. Sessions stay out of
    the store that a config file names, unless `scratch=False`.
    """

    def start(
        config: Path | str | Config, files: Mapping[str, str] = {}, **options: Any
    ) -> RunningBot:
        for name, text in files.items():
            (tmp_path / name).write_text(text, encoding="utf-8")
        options.setdefault("scratch", isinstance(config, Path) and "state" not in options)
        if isinstance(config, str):
            (tmp_path / "bot.toml").write_text(config, encoding="utf-8")
            config = tmp_path / "bot.toml"
        config = load_config(config) if isinstance(config, Path) else config
        configure_logs(Log(format="text", text=True))
        return RunningBot(config, stack, **options)

    with ExitStack() as stack:
        yield start


@pytest.fixture
def start_plugin(start_bot: StartBot, tmp_path: Path) -> StartBot:
    """`start_plugin(name, **table)` runs a bot of just that plugin and the built-in tokenizers."""

    def start(name: str, /, languages: tuple[str, ...] = ("ja", "en"), **table: Any) -> RunningBot:
        plugins = {name: table, "japanese": {}, "english": {}} | {name: table}
        config = {"languages": languages, "plugins": plugins}
        return start_bot(parse_config(config, tmp_path / "bot.toml"))

    return start
