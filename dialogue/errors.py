"""Errors that are the user's to fix."""

import importlib.util


class UserError(Exception):
    """A mistake in a config, file or command. It is shown as one message, with no traceback."""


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
    import sys
    from importlib.metadata import requires

    # The name `dialogue` on PyPI isn't ours, so name the extra's own requirements instead.
    lines = [line.partition(";") for line in requires("dialogue") or []]
    wanted = [name.strip() for name, _, marker in lines if f"'{extra}'" in marker.replace('"', "'")]
    return shlex.join([sys.executable, "-m", "pip", "install", *wanted])
