"""Going through the groups in a terminal, with one key for each."""

from collections.abc import Sequence
from dataclasses import replace

from prompt_toolkit import PromptSession
from prompt_toolkit.completion import WordCompleter
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent
from prompt_toolkit.keys import Keys
from rich.console import Console
from rich.text import Text

from dialogue import UserError, printable
from dialogue.text import normal
from dialogue_models.data.records import MAX_TEXT
from dialogue_plugins.review.groups import Group
from dialogue_plugins.review.teacher import Decision, Suggestion, Teacher, decide

_TEXTS_SHOWN = 8
_QUIT = ("q", "c-c", "c-d")
_TEACHING_KEYS = "1-3 accept · l other label · n new label · o out of scope · e edit · x split"
_OTHER_KEYS = "d dismiss · s skip · u undo · q quit"


class Reviewer:
    def __init__(self, teacher: Teacher, groups: Sequence[Group]) -> None:
        self._teacher = teacher
        self._console = Console(highlight=False)
        # A key acts on no text that wasn't on the screen.
        self._queue = [
            Group(group.items[start : start + _TEXTS_SHOWN])
            for group in groups
            for start in range(0, len(group.items), _TEXTS_SHOWN)
        ]
        self._history: list[tuple[list[Group], list[Decision]]] = []

    def run(self) -> list[Decision]:
        """Each decision is written as it is made."""
        try:
            self._print("Press Enter to go through them, or q to quit.")
            if _read_key() in _QUIT:
                return []
            while True:
                suggestions = self._show(self._queue[0]) if self._queue else []
                if not self._queue:
                    self._print("That was the last one. u undo · q quit")
                while not self._try(_read_key(), suggestions):
                    pass
        except (EOFError, KeyboardInterrupt):
            return [decision for _, decisions in self._history for decision in decisions]

    def _try(self, key: str, suggestions: list[Suggestion]) -> bool:
        """Whether the key changed anything."""
        try:
            return self._act(key, suggestions)
        except UserError as error:
            self._print(str(error), "red")
            return False

    def _act(self, key: str, suggestions: list[Suggestion]) -> bool:
        teacher = self._teacher
        if key == "u" and self._history:
            teacher.undo(self._history[-1][1])
            self._queue = self._history.pop()[0]
            self._print("Undone.", "yellow")
            return True
        if key in _QUIT or not self._queue:
            raise EOFError
        items = self._queue[0].items
        numbered = {str(number): one.label for number, one in enumerate(suggestions, 1)}
        if key in ("s", " "):
            self._advance([])
        elif key == "d":
            self._advance(decide(items, None), "Dismissed.")
        elif items[0].personal:
            return False
        elif key == "x" or (key == "e" and len(items) > 1):
            self._advance([], instead=[Group([item]) for item in items])
        elif key == "e" and (text := _read_line("Text: ", default=items[0].text)[:MAX_TEXT]):
            self._advance([], instead=[Group([replace(items[0], text=text)])])
        elif key == "o":
            self._advance(decide(items, teacher.outside), "Out of scope.")
        elif label := numbered.get(key) or (key in ("l", "n") and self._ask_label(key == "n")):
            self._advance(decide(items, label), f"Taught as {teacher.shown(label)}")
        else:
            return False
        return True

    def _advance(
        self, decisions: list[Decision], note: str = "", instead: Sequence[Group] = ()
    ) -> None:
        self._teacher.record(decisions)
        self._history.append((self._queue, decisions))
        self._queue = [*instead, *self._queue[1:]]
        if note:
            self._print(note, "green")

    def _ask_label(self, new: bool) -> str:
        if new:
            typed = _read_line("New label: ")
            return typed and self._teacher.resolve(f"+{typed}")
        typed = _read_line("Label: ", [self._teacher.shown(one) for one in self._teacher.labels])
        return typed and self._teacher.resolve(typed)

    def _show(self, group: Group) -> list[Suggestion]:
        first, suggestions = group.items[0], self._teacher.suggest(group)
        reasons = ", ".join(f"{reason} {count}" for reason, count in group.reasons.most_common())
        self._console.print()
        self._console.rule(Text(f"{reasons} · {len(self._queue)} to go"), align="left")
        if first.question:
            self._print(f"In the form {first.question}", "dim")
        for user, bot in first.context:
            self._print(f"user › {user}", "dim")
            if bot:
                self._print(f" bot › {bot[:160]}{'…' * (len(bot) > 160)}", "dim")
        self._console.print()
        for item in group.items:
            self._print(f"{item.turns:>5}×  {item.text}", "bold")
        self._console.print()
        for number, (label, why) in enumerate(suggestions, 1):
            self._print(f"[{number}] {self._teacher.shown(label)}  ({why})", "cyan")
        personal = "These may be personal details, so they can't be taught."
        self._print(personal if first.personal else _TEACHING_KEYS, "dim")
        self._print(_OTHER_KEYS, "dim")
        return suggestions

    def _print(self, text: str, style: str = "") -> None:
        self._console.print(Text(f"  {printable(text)}", style), soft_wrap=True)


def _read_key() -> str:
    """In normal width, since a Japanese input method may be on."""
    keys = KeyBindings()

    @keys.add(Keys.Any, eager=True)
    @keys.add(Keys.BracketedPaste)
    def _(event: KeyPressEvent) -> None:
        key = event.key_sequence[0].key
        event.app.exit(result=key.value if isinstance(key, Keys) else normal(key))

    return PromptSession[str](key_bindings=keys, erase_when_done=True).prompt("  › ")


def _read_line(prompt: str, choices: Sequence[str] = (), default: str = "") -> str:
    """Empty after Ctrl-C."""
    completer = WordCompleter(list(choices), ignore_case=True, match_middle=True, sentence=True)
    try:
        return (
            PromptSession[str](completer=completer).prompt(f"  {prompt}", default=default).strip()
        )
    except KeyboardInterrupt:
        return ""
