"""The `dialogue init` command."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

import dialogue
from dialogue import UserError, printable
from dialogue_plugins.model_errors import as_user_errors


def init(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="Where the bot goes.")],
    sources: Annotated[
        list[Path] | None,
        typer.Option(
            "--from",
            metavar="PATH",
            help="Your sheet (CSV, TSV, Excel), JSON Lines or Rasa project. Repeatable.",
        ),
    ] = None,
    lang: Annotated[
        str | None, typer.Option(metavar="CODE", help="The language of rows that state none.")
    ] = None,
    encoding: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Of CSV and TSV files, if not UTF-8. Excel's is cp932."),
    ] = None,
    column: Annotated[
        list[str] | None,
        typer.Option(
            metavar="HEADER=ROLE",
            help="What a column is: text, phrasings, response, lang, publish, ignore or a task.",
        ),
    ] = None,
) -> None:
    """Write a working bot: a copy of the example, or one built on your own files."""
    config = shlex.quote(str(folder / "chat.toml"))
    if not sources:
        if lang or encoding or column:
            raise UserError("--lang, --encoding and --column describe the files given with --from")
        _write(folder, _example_files())
        print(printable(f"Copied the example. Talk to it with:\n  dialogue run {config}"))
        return

    from dialogue_plugins.starter.building import draft_bot

    try:
        with as_user_errors():
            draft = draft_bot(folder, sources, lang, encoding, _parse_columns(column or []))
    except OSError as error:
        raise UserError(f"Can't read {error.filename}: {error.strerror}") from None
    files = draft.all_files()
    _write(folder, files)
    place = "this folder" if folder == Path() else folder
    lines = [*draft.summary, f"Wrote {', '.join(sorted(files))} in {place}."]
    if draft.copies:
        copies = ", ".join(str(folder / name) for name in draft.copies)
        lines.append(f"The bot reads its own copy of your data, so make changes in {copies}.")
    if draft.needs_training:
        lines += ["Next:", f"  dialogue train {config}", f"  dialogue run {config}"]
    else:
        lines += ["Next:", f"  dialogue run {config} --watch"]
    if draft.left_out:
        lines += ["", "Not carried over:", *(f"  - {line}" for line in draft.left_out)]
    print(printable("\n".join(lines)))


def _parse_columns(options: list[str]) -> dict[str, str]:
    columns = {}
    for option in options:
        header, _, role = (part.strip() for part in option.rpartition("="))
        if not header or not role:
            raise UserError(f"--column takes HEADER=ROLE, such as 発話=text, not {option!r}")
        columns[header] = role
    return columns


def _example_files() -> dict[str, bytes]:
    package = Path(dialogue.__file__).parent
    root = (
        package / "_examples" if (package / "_examples").is_dir() else package.parent / "examples"
    )
    paths = {path.relative_to(root): path for path in (root / "chat").rglob("*") if path.is_file()}
    return {
        str(name): path.read_bytes()
        for name, path in paths.items()
        if not any(part.startswith((".", "__pycache__", "corpora")) for part in name.parts)
    } | {"chat.toml": (root / "chat.toml").read_bytes()}


def _write(folder: Path, files: dict[str, bytes]) -> None:
    """Write all the files, or none of them."""
    written: list[Path] = []
    try:
        for name in ("chat.toml", *files):
            if (folder / name).exists():
                raise FileExistsError(0, "", folder / name)
        for name in files:
            path = folder / name
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("xb") as file:
                written.append(path)
                file.write(files[name])
    except OSError as error:
        for path in written:
            path.unlink()
        if isinstance(error, FileExistsError):
            raise UserError(
                f"{error.filename} already exists, so nothing was written. Choose another folder."
            ) from None
        raise UserError(f"Can't write the bot in {folder}: {error}") from None
