"""A store of format 1 has no `outcome` or `expects`, so they are read from the bot's wording."""

import re
from contextlib import suppress
from importlib.resources import as_file, files
from typing import Any

from dialogue import UserError
from dialogue.config import Config, read_toml, validated
from dialogue.text import strings_in
from dialogue_plugins.flows.settings import FlowsSettings

_OUTCOMES = {
    "unclear": "missed",
    "invalid": "missed",
    "abandoned": "abandoned",
    "cancelled": "abandoned",
    "which": "offered",
}


class Wordings:
    def __init__(self, config: Config) -> None:
        table = config.plugins.get("flows")
        settings = validated(FlowsSettings, (table and table.model_extra) or {}, config.path)
        self.idle_timeout = settings.idle_timeout
        with as_file(files("dialogue_plugins.flows.definition") / "phrases.toml") as path:
            flows = [{"phrases": read_toml(path)}]
        for path in settings.files if table else ():
            with suppress(UserError):
                flows.append(read_toml(path))
        slots = {name: slot for one in flows for name, slot in one.get("slots", {}).items()}
        self._outcomes: dict[str, str] = {}
        self._questions: dict[str, dict[str, Any]] = {}
        self.field_types: dict[str, str] = {}
        for one in flows:
            for phrase, outcome in _OUTCOMES.items():
                self._outcomes |= _fixed_parts(one.get("phrases", {}).get(phrase), outcome)
            for name, form in one.get("forms", {}).items():
                self._outcomes |= _fixed_parts(form.get("cancelled"), "abandoned")
                confirming = {"form": name, "type": "confirmation"}
                self._questions |= _fixed_parts(form.get("confirm"), confirming)
                for slot, spec in form.get("fields", {}).items():
                    kind = self.field_types[slot] = slots.get(slot, {}).get("type", "text")
                    asking = {"form": name, "slot": slot, "type": kind}
                    self._questions |= _fixed_parts(spec.get("ask"), asking)

    def infer(self, answer: dict[str, Any], asked: dict[str, Any]) -> dict[str, Any]:
        if answer["source"] != "flows" or answer.get("event"):
            declined = answer["source"] == "fallback"
            return {"outcome": "declined" if declined else "answered", "expects": asked}
        text = answer["text"]
        questions = [part for part in self._questions if part in text]
        expects = self._questions[max(questions, key=len)] if questions else {}
        outcome = next((one for part, one in self._outcomes.items() if part in text), "answered")
        if asked and not expects and outcome != "abandoned":
            # Only "which?" and "what should I change?" ask without a question of the form's own.
            if outcome == "offered" or re.search("[?？]", text):
                return {"outcome": "answered", "expects": asked}
            outcome = "completed"
        return {"outcome": outcome, "expects": expects}


def _fixed_parts(wording: object, meaning: Any) -> dict[str, Any]:
    """The meaning, under the longest stretch of plain text in each of the wording's templates."""
    parts = (max(re.split(r"\{[{%].*?[%}]\}", one), key=len).strip() for one in strings_in(wording))
    return {part: meaning for part in parts if len(part) > 2}
