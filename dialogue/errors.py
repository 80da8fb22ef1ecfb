"""Errors that are the user's to fix, and wording that helps them do it."""

import importlib.util
import sys
from pathlib import Path

_NOT_TO_BLAME = {"dialogue", *sys.stdlib_module_names}


class UserError(Exception):
    """A mistake in a config, file or command. It is shown as one message, with no traceback."""


def suggestion(typed: str, known: list[str]) -> str:
    """A "did you mean" to put after an unknown name, or nothing if none is close."""
    import difflib

    close = difflib.get_close_matches(typed.lower(), known, n=1)
    return f" (did you mean `{close[0]}`?)" if close else ""


def describe(error: BaseException) -> str:
    """An exception's type and place, without its message, which may quote a user.

    The place is the last line of the code that we called, not of a library under that.
    """
    place, culprit = "", None
    trace = error.__traceback__
    while trace:
        frame = trace.tb_frame
        package = frame.f_globals.get("__name__", "").partition(".")[0]
        if culprit in (None, "dialogue_plugins") and package not in _NOT_TO_BLAME:
            # A built-in plugin may call a user's file, but a library is never the culprit.
            is_library = culprit and "site-packages" in frame.f_code.co_filename
            culprit = culprit if is_library else package
        if package == culprit or culprit is None:
            place = f" at {Path(frame.f_code.co_filename).name}:{trace.tb_lineno}"
        trace = trace.tb_next
    return type(error).__name__ + place


def require_extra(extra: str, *modules: str) -> None:
    """Raise a `UserError` with a working install command unless `modules` can be imported."""
    missing = [name for name in modules if importlib.util.find_spec(name) is None]
    if missing:
        raise UserError(
            f"This needs {', '.join(missing)}, from the `{extra}` extra. Install it with:\n"
            f"  {_install_command(extra)}"
        )


def _install_command(extra: str) -> str:
    import shlex
    from importlib.metadata import requires

    # The name `dialogue` on PyPI isn't ours, so name the extra's own requirements instead.
    lines = [line.partition(";") for line in requires("dialogue") or []]
    wanted = [name.strip() for name, _, marker in lines if f"'{extra}'" in marker.replace('"', "'")]
    return shlex.join([sys.executable, "-m", "pip", "install", *wanted])
