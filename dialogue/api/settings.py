"""What a plugin is built with: its validated config section, and facts about the bot."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, ValidationInfo

if TYPE_CHECKING:
    from dialogue.config import Config


def _beside_config(path: Path, info: ValidationInfo) -> Path:
    folder: Path = (info.context or {}).get("folder", Path())
    return folder / path.expanduser()


ConfigPath = Annotated[Path, AfterValidator(_beside_config)]
"""A path in a config, which is relative to the config file."""


def listed(value: Any) -> Any:
    """A list as it is, and anything else as a list of one."""
    return value if isinstance(value, list | tuple) else [value]


OneOrMany = BeforeValidator(listed)
"""Lets a list of one value be written without its brackets."""
Files = Annotated[list[ConfigPath], OneOrMany]
"""One path or a list of them."""


class Settings(BaseModel):
    """Base for a config section. An unknown key is an error."""

    model_config = ConfigDict(extra="forbid", frozen=True, validate_default=True, defer_build=True)


@dataclass(frozen=True)
class Context:
    name: str
    """The plugin's name in the config."""
    languages: tuple[str, ...]
    folder: Path
    """The config file's folder."""
    state: Path
    """The bot's private folder for sessions and sockets."""
    config: "Config"
    """The whole config, as the plugin's host has it."""
