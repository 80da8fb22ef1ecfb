"""The names that `dialogue` exports: all that a plugin needs."""

from dialogue.api.hooks import TURN_HOOKS, hook
from dialogue.api.settings import ConfigPath, Context, Files, OneOrMany, Settings, listed
from dialogue.api.training import Figure, Report, Table, Workbench
from dialogue.api.values import (
    Catalog,
    Event,
    Exchange,
    Expectation,
    Json,
    Label,
    Option,
    Outcome,
    Response,
    Slot,
    Timer,
    Token,
    Turn,
    Understanding,
)
from dialogue.errors import UserError, describe, require_extra, suggestion
from dialogue.hosting.loader import (
    Plugin,
    import_file,
    installed_plugins,
    load_plugin,
    local_plugins,
)
from dialogue.language import guess_language
from dialogue.runtime.threads import in_thread
from dialogue.text import fold, printable
from dialogue.turn.local import LocalPipeline

__all__ = [
    "TURN_HOOKS",
    "Catalog",
    "ConfigPath",
    "Context",
    "Event",
    "Exchange",
    "Expectation",
    "Figure",
    "Files",
    "Json",
    "Label",
    "LocalPipeline",
    "OneOrMany",
    "Option",
    "Outcome",
    "Plugin",
    "Report",
    "Response",
    "Settings",
    "Slot",
    "Table",
    "Timer",
    "Token",
    "Turn",
    "Understanding",
    "UserError",
    "Workbench",
    "describe",
    "fold",
    "guess_language",
    "hook",
    "import_file",
    "in_thread",
    "installed_plugins",
    "listed",
    "load_plugin",
    "local_plugins",
    "printable",
    "require_extra",
    "suggestion",
]
