"""Logs go to stderr, and leave out what users said unless the config asks for it."""

import sys
from contextlib import suppress
from typing import Any

import structlog
from structlog.typing import EventDict

from dialogue.config import Log
from dialogue.text import printable

_PRIVATE = ("text", "detail", "exception")
"""Fields that may quote a user."""


def configure_logs(settings: Log) -> None:
    """Send the process's logs to stderr, as a config's `log` says."""

    def redact(_logger: Any, _level: str, fields: EventDict) -> EventDict:
        if not settings.text and any([fields.pop(key, None) for key in _PRIVATE]):  # noqa: C419
            fields["hint"] = "[log] text = true shows more"
        return fields

    def escape(_logger: Any, _level: str, fields: EventDict) -> EventDict:
        return {k: printable(v) if isinstance(v, str) else v for k, v in fields.items()}

    as_text = sys.stderr.isatty() if settings.format == "auto" else settings.format == "text"
    render: list[Any] = (
        [escape, structlog.dev.ConsoleRenderer(colors=False)]
        if as_text
        else [structlog.processors.JSONRenderer()]
    )
    structlog.configure(
        processors=[
            structlog.processors.add_log_level,
            structlog.processors.TimeStamper(fmt="iso"),
            structlog.processors.format_exc_info,
            redact,
            *render,
        ],
        wrapper_class=structlog.make_filtering_bound_logger(settings.level),
        logger_factory=lambda *_: _Stderr(),
    )


class _Stderr:
    def write(self, line: str) -> None:
        # Looked up each time, since the console redirects it. A full disk mustn't fail a turn.
        with suppress(OSError):
            print(line.rstrip(), file=sys.stderr, flush=True)

    debug = info = warning = error = exception = critical = write
