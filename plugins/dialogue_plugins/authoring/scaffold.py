"""Writing a new plugin's package."""

import re
from importlib.resources import files
from pathlib import Path
from string import Template

from dialogue import UserError, installed_plugins

_TARGETS = {
    "pyproject.toml.in": "pyproject.toml",
    "README.md.in": "README.md",
    "bot.toml.in": "bot.toml",
    "plugin.py.in": "src/$module/__init__.py",
    "test.py.in": "tests/test_$module.py",
}


def write_package(folder: Path) -> str:
    """Write the package into a new or empty folder, and return its plugin's name."""
    name = _plugin_name(folder.resolve().name)
    words = re.split("[-_]", name)
    values = {
        "name": name,
        "package": "-".join(["dialogue", *words]),
        "module": "_".join(["dialogue", *words]),
        "cls": "".join(map(str.capitalize, words)) + "Plugin",
    }
    try:
        # A new repository or environment may be there already.
        if folder.exists() and any(not path.name.startswith(".") for path in folder.iterdir()):
            raise UserError(f"{folder} isn't empty. Name a new folder.")
        for source, target in _TARGETS.items():
            template = files(__package__).joinpath("template", source).read_text(encoding="utf-8")
            path = folder / Template(target).substitute(values)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(Template(template).substitute(values), encoding="utf-8")
    except OSError as error:
        raise UserError(f"Can't write a package in {folder}: {error.strerror}") from None
    return name


def _plugin_name(folder: str) -> str:
    name = re.sub("^dialogue[-_]", "", folder.lower())
    if not re.fullmatch("[a-z][a-z0-9]*([-_][a-z0-9]+)*", name):
        raise UserError(
            f"`{folder}` can't name a plugin. Use a folder like dialogue-weather: ASCII letters, "
            "then digits, - and _ as well."
        )
    ours = {p.name for p in installed_plugins() if p.dist and p.dist.name == "dialogue"}
    if name in {*ours, "fallback", "plugins", "models"}:  # The last two would shadow our packages.
        raise UserError(f"dialogue itself uses the name `{name}`. Choose another folder name.")
    return name
