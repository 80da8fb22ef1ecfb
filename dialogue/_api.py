"""The names that `dialogue` exports: all that a plugin needs."""

from dialogue.errors import UserError, require_extra
from dialogue.hooks import hook
from dialogue.settings import ConfigPath, Context, Settings
from dialogue.text import fold, printable
from dialogue.training import Figure, Report, Table, Workbench
from dialogue.turn import (
    Catalog,
    Event,
    Exchange,
    Label,
    Response,
    Slot,
    Timer,
    Token,
    Turn,
    Understanding,
)

__all__ = [
    "Catalog",
    "ConfigPath",
    "Context",
    "Event",
    "Exchange",
    "Figure",
    "Label",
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
    "fold",
    "hook",
    "printable",
    "require_extra",
]
