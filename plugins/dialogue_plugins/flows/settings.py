"""The `[plugins.flows]` table."""

from pathlib import Path
from zoneinfo import ZoneInfo

from pydantic import Field

from dialogue import Files, Settings


class Answers(Settings):
    """Labelled files whose `response` column answers each row's label."""

    data: Files
    lang: str | None = None
    encoding: str = "utf-8"
    columns: dict[str, str] | None = None


class FlowsSettings(Settings):
    files: Files = [Path("flows.toml")]
    """Flow files, in order."""
    answers: Answers | None = None
    """Tables of questions and their answers."""
    timezone: ZoneInfo | None = None
    """Such as "Asia/Tokyo". The default is the client's, or else the machine's."""
    task: str = "intent"
    """The task that a rule's `intent` refers to."""
    idle_timeout: float = Field(default=300, gt=0)
    """Seconds after which an open form or question is dropped."""
    forget: list[str] = []
    """State keys that the idle time-out also deletes."""
    close_margin: float = Field(default=0.15, ge=0, le=1)
    """Ask which was meant when two intents' confidences differ by less."""
    action_timeout: float = Field(default=8, gt=0)
    """Seconds that an action may take."""
    hand_over: bool = False
    """Whether a person can take over when the user asks for one, or isn't understood."""
    answer_intents: list[str] = ["inform"]
    """Intents that give a form a value, and so never interrupt it."""
    yes_intents: list[str] = ["affirm", "yes"]
    """Intents that say yes to a form."""
    no_intents: list[str] = ["deny", "no"]
    """Intents that say no to a form."""
    cancel_intents: list[str] = ["cancel", "stop"]
    """Intents that cancel a form."""

    @property
    def steering_intents(self) -> list[str]:
        """The intents that answer a question, and so are no request of their own."""
        return self.answer_intents + self.yes_intents + self.no_intents + self.cancel_intents
