"""Progress and reports in the terminal."""

import contextlib
import sys
import time
from collections.abc import Callable, Iterator
from datetime import timedelta

from rich import box, progress, table
from rich.console import Console
from rich.text import Text

from dialogue import Table, printable

_SECONDS_BETWEEN_LINES = 10
_WIDTH_OFF_A_TERMINAL = 200


@contextlib.contextmanager
def progress_bars() -> Iterator[Callable[[str, int, int, str], None]]:
    """One bar for the current job or, where stderr isn't a terminal, a line now and then."""
    console = Console(stderr=True)
    bars = progress.Progress(
        progress.TextColumn("{task.description}", "bold", markup=False),
        progress.BarColumn(24),
        progress.TaskProgressColumn(),
        progress.TimeRemainingColumn(compact=True),
        progress.TextColumn("left  {task.fields[note]}", markup=False),
        console=console,
        transient=True,
        disable=not console.is_terminal,
        redirect_stdout=sys.stdout.isatty(),
        refresh_per_second=4,
    )
    last_line = time.monotonic()

    def report(name: str, done: int, total: int, note: str) -> None:
        nonlocal last_line
        name, note = printable(name), printable(note)
        # A new total is a new stage, whose pace the last one says nothing about.
        if [(task.description, task.total) for task in bars.tasks] != [(name, total)]:
            for old in bars.task_ids:
                bars.remove_task(old)
            bars.add_task(name, total=total, completed=done, note=note)
        task = bars.tasks[0]
        bars.update(task.id, completed=done, note=note, visible=done < total)
        if not console.is_terminal and time.monotonic() - last_line > _SECONDS_BETWEEN_LINES:
            last_line = time.monotonic()
            left = f", {timedelta(seconds=task.time_remaining)} left" if task.time_remaining else ""
            print(f"{name}: {task.percentage:.0f}%{left}. {note}", file=sys.stderr, flush=True)

    with bars:
        yield report


def print_table(content: Table) -> None:
    console = Console(width=None if sys.stdout.isatty() else _WIDTH_OFF_A_TERMINAL)
    shown = table.Table(box=box.SIMPLE_HEAD)
    for index, heading in enumerate(content.columns):
        numbers = not any(isinstance(row[index], str) for row in content.rows)
        shown.add_column(plain(heading), justify="right" if numbers else "left", overflow="fold")
    for row in content.rows:
        shown.add_row(*(plain(cell_text(cell)) for cell in row))
    console.print(plain(content.title), style="bold")
    console.print(shown)


def cell_text(cell: str | float | None) -> str:
    if isinstance(cell, float):
        return str(round(cell, 4))
    return "" if cell is None else str(cell)


def plain(text: str) -> Text:
    return Text(printable(text))
