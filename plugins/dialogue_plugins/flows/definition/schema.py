"""What a flow file may hold. docs/flows.md explains each key."""

import re
import unicodedata
from collections.abc import Iterator
from functools import cached_property
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, ConfigDict, Field, JsonValue, model_validator

from dialogue import ConfigPath, OneOrMany, Settings, listed
from dialogue.text import strings_in

ANY = "*"
STATE_KEY = "flows"
_NARROW = {code + 0xFEE0: code for code in range(128) if chr(code).isalnum()}


def _by_language(value: Any) -> Any:
    by_language = value if isinstance(value, dict) else {ANY: value}
    return {lang: listed(variants) for lang, variants in by_language.items()}


def _with_synonyms(value: Any) -> Any:
    return {str(each): [] for each in value} if isinstance(value, list) else value


def _expression(value: Any) -> Any:
    return str(value) if isinstance(value, int | float) else value


def _compiled(pattern: Any) -> Any:
    """Texts are folded, so a wide letter or a separate accent in a pattern could never match."""
    if not isinstance(pattern, str):
        return pattern
    try:
        return re.compile(unicodedata.normalize("NFC", pattern).translate(_NARROW), re.IGNORECASE)
    except re.error as error:
        raise ValueError(f"`{pattern}` is not a valid regular expression: {error}") from None


Names = Annotated[tuple[str, ...], OneOrMany]
Variants = Annotated[list[str], Field(min_length=1)]
Wording = Annotated[dict[str, Variants], BeforeValidator(_by_language), Field(min_length=1)]
"""Templates by language, or under "*" for any."""
Expression = Annotated[str, BeforeValidator(_expression)]
Pattern = Annotated[re.Pattern[str], BeforeValidator(_compiled)]
Patterns = Annotated[tuple[Pattern, ...], OneOrMany]
Data = dict[str, JsonValue]
DataVariants = Annotated[list[Data], OneOrMany]
"""One table, or one for each variant of the text that it goes with."""


class Table(Settings):
    # There may be thousands of rules, each leaving most keys out.
    model_config = ConfigDict(validate_default=False)


class SlotSpec(Table):
    type: str = "text"
    values: Annotated[dict[str, Names], BeforeValidator(_with_synonyms)] = {}
    titles: dict[str, Wording] = {}
    table: ConfigPath | None = None
    encoding: str = "utf-8"
    pattern: Patterns = ()
    entity: Names = ()
    intents: Data = {}
    words: Names = ()
    hours: tuple[float, float] | None = None
    unit: Literal["seconds", "minutes", "hours", "days"] = "minutes"
    many: bool = False
    remember: bool = False
    default: JsonValue = None

    @model_validator(mode="after")
    def _has_choices(self) -> Self:
        if self.type == "choice" and not (
            self.values or self.table or self.pattern or self.intents
        ):
            raise ValueError("a choice needs `values`, `table`, `pattern` or `intents`")
        return self


class TimerSpec(Table):
    after: Expression
    event: str
    name: str | None = None


class Effects(Table):
    """What a rule or a finished form does."""

    action: str | None = None
    set: dict[str, Expression] = Field(default_factory=dict)
    cancel_timers: Names = ()
    timer: TimerSpec | None = None
    say: Wording | None = None
    speech: Wording | None = None
    data: DataVariants = Field(default_factory=list)
    form: str | None = None
    hand_over: bool | None = None
    literal: bool = False

    @model_validator(mode="after")
    def _does_something(self) -> Self:
        if not (self.say or self.data or self.acts or self.hand_over is not None):
            raise ValueError("it needs a `say`, an `action` or a `form`")
        return self

    @cached_property
    def acts(self) -> bool:
        """Whether it does more than speak."""
        return bool(self.action or self.form or self.set or self.timer or self.cancel_timers)

    def expressions(self) -> Iterator[tuple[str, str]]:
        """Each with its key."""
        yield from ((f"set.{key}", source) for key, source in self.set.items())
        if self.timer:
            yield "timer.after", self.timer.after

    def templates(self) -> Iterator[tuple[str, str]]:
        """Each with its key."""
        for key, wording in self.wordings().items() if not self.literal else ():
            for lang, variants in (wording or {}).items():
                yield from ((key if lang == ANY else f"{key}.{lang}", each) for each in variants)
        yield from (("data", source) for source in strings_in(self.tables()) if not self.literal)

    def wordings(self) -> dict[str, Wording | None]:
        return {"say": self.say, "speech": self.speech}

    def tables(self) -> list[Data]:
        return self.data

    def actions(self) -> dict[str, str | None]:
        return {"action": self.action}

    def payloads(self) -> list[str]:
        """The intents that its buttons send."""
        texts = strings_in(self.tables())
        return [text[1:].partition("{")[0].strip() for text in texts if text.startswith("/")]


class Rule(Effects):
    intent: Names = ()
    min_confidence: float | None = Field(default=None, ge=0, le=1)
    pattern: Patterns = ()
    unless: Patterns = ()
    event: Names = ()
    labels: dict[str, Names] = Field(default_factory=dict)
    slots: Names = ()
    when: Expression | None = None
    after: Names = ()
    lang: str | None = None
    name: str | None = None
    title: Wording | None = None
    urgent: bool = False
    keep_form: bool = False
    values: Expression | None = None

    @model_validator(mode="after")
    def _can_apply(self) -> Self:
        if not (self.triggered or self.labels or self.slots or self.when or self.after):
            raise ValueError("it needs an `intent`, a `pattern`, an `event` or a condition")
        return self

    @property
    def triggered(self) -> bool:
        return bool(self.intent or self.pattern or self.event)

    @cached_property
    def known_as(self) -> str:
        return self.name or next(iter(self.intent + self.event), "")

    def expressions(self) -> Iterator[tuple[str, str]]:
        yield from super().expressions()
        own = {"when": self.when, "values": self.values}
        yield from ((key, source) for key, source in own.items() if source is not None)

    def wordings(self) -> dict[str, Wording | None]:
        return super().wordings() | {"title": self.title}


class FormField(Table):
    ask: Wording
    data: DataVariants = []
    when: Expression | None = None
    optional: bool = False
    check: Expression | None = None
    validator: str | None = Field(default=None, alias="validate")
    invalid: Wording | None = None


class Form(Effects):
    fields: dict[str, FormField] = {}
    confirm: Wording | None = None
    cancelled: Wording | None = None

    def expressions(self) -> Iterator[tuple[str, str]]:
        yield from super().expressions()
        for name, field in self.fields.items():
            own = {f"fields.{name}.when": field.when, f"fields.{name}.check": field.check}
            yield from ((key, source) for key, source in own.items() if source is not None)

    def wordings(self) -> dict[str, Wording | None]:
        wordings = super().wordings() | {"confirm": self.confirm, "cancelled": self.cancelled}
        for name, field in self.fields.items():
            wordings |= {f"fields.{name}.ask": field.ask, f"fields.{name}.invalid": field.invalid}
        return wordings

    def tables(self) -> list[Data]:
        return self.data + [table for field in self.fields.values() for table in field.data]

    def actions(self) -> dict[str, str | None]:
        validators = {f"fields.{name}.validate": f.validator for name, f in self.fields.items()}
        return super().actions() | validators


class FlowFile(Table):
    rule: list[Rule] = []
    forms: dict[str, Form] = {}
    slots: dict[str, SlotSpec] = {}
    phrases: dict[str, Wording] = {}
    words: dict[str, Patterns] = {}

    def parts(self) -> Iterator[tuple[str, Rule | Form]]:
        """The rules and forms, each with the name that a message gives it."""
        for number, rule in enumerate(self.rule, 1):
            yield f"rule {number}" + (f" ({rule.known_as})" if rule.known_as else ""), rule
        yield from ((f"forms.{name}", form) for name, form in self.forms.items())
