"""What `refine` works out and hands to `respond`, beside the understanding's slots."""

from pydantic import BaseModel, Field, JsonValue

from dialogue_plugins.flows.state import Values


class Meaning(BaseModel, defer_build=True):
    act: str | None = None
    """One of the reader's acts: what the utterance does to the bot's question or a request."""
    for_form: bool = False
    """It is said to the open form, and is no digression."""
    too_late: bool = False
    """It answers a question that has lapsed, or a form whose action overran."""
    field: str | None = None
    """The field that the user wants to change, as in "the time is wrong"."""
    digits: str | None = None
    """All that has been said of a number that isn't complete, or "" if it must start again."""
    proposal: JsonValue = None
    """What may be the answer, though the reader found none."""
    pick: int | None = None
    """Which of the offered intents the user took."""
    follow_up: bool = False
    """It repeats the previous request with another value."""
    corrects: bool = False
    """It takes back the previous request, and makes it with another value."""
    implied: Values = Field(default_factory=dict)
    """Values that aren't in the text, such as what "it" stands for."""
    payload: bool = False
    """It came from a button."""
    verdicts: dict[str, bool] = Field(default_factory=dict)
    premises: int = 0
    """The conditions that `refine` evaluated, and what they rested on."""

    @property
    def is_a_miss(self) -> bool:
        """Whether, with no slot values, it gives a form nothing to act on."""
        return self.act in ("inform", "other", "question") and not (self.digits or self.implied)
