"""What the console prints. Users' and plugins' text goes in as `Text`, never as markup."""

from collections.abc import Mapping

from rich.console import Console, RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from dialogue import Option, printable
from dialogue.messages import Reply
from dialogue.text import normal


class View:
    def __init__(self) -> None:
        self.debug = False
        self._console = Console(highlight=False, markup=False, emoji=False)
        self._in_reply = False
        self.numbered: list[Option] = []

    def note(self, text: str, style: str = "dim") -> None:
        self._end_reply()
        self._console.print(Text(printable(text), style))

    def problem(self, text: str) -> None:
        self.note(text, "red")

    def heard(self, text: str) -> None:
        """An utterance from another client, such as a recogniser."""
        self._end_reply()
        self._console.print(Text.assemble(("mic › ", "bold yellow"), printable(text)))

    def piece(self, text: str) -> None:
        line = Text(printable(text)) if self._in_reply else _bot_says(text)
        self._console.print(line, end="", soft_wrap=self._in_reply)
        self._in_reply = True

    def reply(self, reply: Reply, *, own: bool = True) -> None:
        """`own` is false for a reply to another client, whose choices can't be picked here."""
        if not self._in_reply and reply.text:
            self._console.print(_bot_says(reply.text))
        self._end_reply()
        if not reply.text and reply.outcome == "handed_over":
            self.note("      (A person has this conversation, so the bot is silent.)")
        if own and reply.text:
            self._show_options(reply)
        for error in reply.errors:
            self.problem(f"      {error}")
        if self.debug:
            self._indented(_explanation(reply))

    def chosen(self, line: str) -> str:
        """What the choice of that number sends, or else the line itself."""
        typed = normal(line).strip()
        numbers = {str(n): one.payload or one.title for n, one in enumerate(self.numbered, 1)}
        is_title = any(normal(option.title) == typed for option in self.numbered)
        return line if is_title else numbers.get(typed, line)

    def _show_options(self, reply: Reply) -> None:
        options = reply.expects.options if reply.expects else []
        self.numbered = [] if all(one.title in reply.text for one in options) else options
        for number, option in enumerate(self.numbered, 1):
            self.note(f"      ({number}) {option.title}", "cyan")

    def help(self, commands: Mapping[str, str]) -> None:
        table = Table.grid(padding=(0, 2))
        for usage, meaning in commands.items():
            table.add_row(Text(usage, "cyan"), Text(meaning))
        self._indented(table)

    def _indented(self, table: RenderableType) -> None:
        self._console.print(Padding(table, (0, 0, 0, 6), expand=False))

    def _end_reply(self) -> None:
        if self._in_reply:
            self._console.print()
        self._in_reply = False


def _bot_says(text: str) -> Text:
    return Text.assemble(("bot › ", "bold green"), printable(text))


def _explanation(reply: Reply) -> Table:
    understanding = reply.understanding
    rows: list[tuple[str, Text]] = []
    for task, label in understanding.labels.items():
        style = "green" if label.confidence >= 0.7 and understanding.in_scope else "yellow"
        rows.append(
            (task, Text.assemble(printable(label.name), (f" {label.confidence:.0%}", style)))
        )
    for slot in understanding.slots:
        meaning = "" if slot.value in (None, slot.text) else f" = {slot.value}"
        rows.append((slot.name, Text(printable(f"“{slot.text}”{meaning}"), "magenta")))
    scope = "" if understanding.in_scope or not understanding.labels else ", out of scope"
    rows.append(("answered by", Text(printable(f"{reply.source} ({reply.lang}{scope})"))))
    times = " · ".join(f"{_stage(stage)} {ms:.2f}" for stage, ms in reply.timings.items())
    rows.append(("ms", Text(printable(times))))
    table = Table.grid(padding=(0, 2))
    for name, value in rows:
        table.add_row(Text(printable(name), "dim"), value)
    return table


def _stage(name: str) -> str:
    hook, _, plugin = name.partition(":")
    return plugin if hook == "respond" else hook
