"""What a flow file may hold. docs/flows.md explains each key."""

import re
from functools import cached_property
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, ConfigDict, Field, JsonValue, model_validator

from dialogue import ConfigPath, OneOrMany, Settings, listed

ANY = "*"


def _by_language(value: Any) -> Any:
    by_language = value if isinstance(value, dict) else {ANY: value}
    return {lang: listed(variants) for lang, variants in by_language.items()}


def _with_synonyms(value: Any) -> Any:
    return {str(each): [] for each in value} if isinstance(value, list) else value


def _expression(value: Any) -> Any:
    return str(value) if isinstance(value, int | float) else value


def _compiled(pattern: Any) -> Any:
    try:
        return re.compile(pattern, re.IGNORECASE) if isinstance(pattern, str) else pattern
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
SlotKind = Literal["text", "number", "integer", "duration", "date", "time", "boolean", "choice"]
Phrase = Literal["failed", "which", "unclear", "invalid", "change", "cancelled", "abandoned"]


class Table(Settings):
    # There may be thousands of rules, each leaving most keys out.
    model_config = ConfigDict(validate_default=False)


class SlotSpec(Table):
    type: SlotKind = "text"
    values: Annotated[dict[str, Names], BeforeValidator(_with_synonyms)] = {}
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
    data: Data | None = None
    form: str | None = None
    literal: bool = False

    @model_validator(mode="after")
    def _does_something(self) -> Self:
        if not (self.say or self.action or self.form or self.data or self.set or self.timer):
            raise ValueError("it needs a `say`, an `action` or a `form`")
        return self


class Rule(Effects):
    intent: Names = ()
    pattern: Patterns = ()
    event: Names = ()
    labels: dict[str, Names] = Field(default_factory=dict)
    slots: Names = ()
    when: Expression | None = None
    after: Names = ()
    lang: str | None = None
    name: str | None = None
    title: Wording | None = None
    urgent: bool = False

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


class FormField(Table):
    ask: Wording
    data: Data | None = None
    when: Expression | None = None
    optional: bool = False
    check: Expression | None = None
    validator: str | None = Field(default=None, alias="validate")
    invalid: Wording | None = None


class Form(Effects):
    fields: dict[str, FormField] = {}
    confirm: Wording | None = None
    cancelled: Wording | None = None


class FlowFile(Table):
    rule: list[Rule] = []
    forms: dict[str, Form] = {}
    slots: dict[str, SlotSpec] = {}
    phrases: dict[Phrase, Wording] = {}
