"""Rasa's slots and entities as the flows' slots."""

import csv
import io
import re

from dialogue_plugins.starter.draft import Draft, Toml
from dialogue_plugins.starter.rasa.nlu import Nlu, entity_name
from dialogue_plugins.starter.rasa.nodes import Node
from dialogue_plugins.starter.rasa.project import Project

_MOST_INLINE_VALUES = 50
_TYPES = {"bool": "boolean", "float": "number"}
_DUCKLING: dict[str, Toml] = {
    "number": {"type": "number"},
    "amount-of-money": {"type": "number"},
    "duration": {"type": "duration"},
    "time": {"type": "date"},
    "email": {
        "type": "choice",
        "pattern": [r"[A-Za-z0-9._%+-]+@[A-Za-z0-9-]+(?:\.[A-Za-z0-9-]+)+"],
    },
}


class Slots:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._nodes = project.named("slots")
        self._nodes.pop("requested_slot", Node(None)).dismiss()  # Rasa's forms keep this.
        self._mappings = {name: list(node["mappings"]) for name, node in self._nodes.items()}
        self.required: dict[str, list[str]] = {}
        """Each form's slots."""
        for form, node in project.named("forms").items():
            # Rasa 2 keeps the mappings in the form, and before 2.6 has no `required_slots`.
            listed = (node["required_slots"] or node).named()
            self.required[form] = []
            for name, details in listed:
                if name in ("ignored_intents", "required_slots"):
                    details.read = False
                else:
                    self.required[form].append(name)
                    self._mappings.setdefault(name, []).extend(details)
        self.entities = {
            name: [
                entity_name(each["entity"].text, each["role"].text, each["group"].text)
                for each in self._of_type(name, "from_entity")
            ]
            for name in self._mappings
        }
        """For each slot, the entities that fill it."""

    def steers(self, name: str) -> str | None:
        """The slot's Rasa type, if stories may depend on the slot."""
        node = self._nodes.get(name, Node(None))
        kind, wanted = node["type"].text, node["influence_conversation"].value is not False
        return kind if wanted and kind not in ("", "any", "unfeaturized") else None

    def is_yes_or_no(self, name: str) -> bool:
        return any("affirm" in each["intent"].texts for each in self._of_type(name, "from_intent"))

    def triggered(self, form: str, intent: str) -> Toml:
        """The values that the form's slots get from the intent that opens it."""
        return {
            name: mapping["value"].value
            for name in self.required[form]
            for mapping in self._of_type(name, "from_trigger_intent")
            if intent in (mapping["intent"].texts or [intent])
        }

    def convert(self, nlu: Nlu, draft: Draft) -> dict[str, Toml]:
        extracted = self._extracted_entities()
        filling = {entity for entities in self.entities.values() for entity in entities}
        slots = {name: self._slot(name, nlu, extracted) for name in self._mappings}
        for name, details in self._project.named("entities").items():
            details.dismiss()
            if name not in {*nlu.seen, *nlu.lookups, *nlu.patterns, *extracted, *filling}:
                self._project.note("Entities that no example marks", name)
        for name in [name for name in nlu.patterns if name in nlu.intents and name not in nlu.seen]:
            self._project.note("Regexes that only hint at an intent", name)
            del nlu.patterns[name]
        for name in (*nlu.seen, *nlu.lookups, *nlu.patterns):
            if name not in filling:
                slots.setdefault(name, {})
        self._place_synonyms(slots, nlu)
        for name, slot in slots.items():
            self._add_vocabulary(name, slot, nlu, draft)
        return {name: slot for name, slot in slots.items() if slot}

    def _of_type(self, name: str, kind: str) -> list[Node]:
        return [mapping for mapping in self._mappings[name] if mapping["type"].text == kind]

    def _extracted_entities(self) -> set[str]:
        """The entities that Duckling found, and that a slot's type finds here."""
        found = set()
        for component in self._project.entries("pipeline"):
            name = component["name"].text
            if "Duckling" in name:
                found |= set(component["dimensions"].texts or _DUCKLING) & set(_DUCKLING)
            self._project.note("The pipeline (the understander takes its place)", name)
            component.dismiss()
        return found

    def _slot(self, name: str, nlu: Nlu, extracted: set[str]) -> Toml:
        node, note = self._nodes.get(name, Node(None)), self._project.note
        kind, entities = node["type"].text, self.entities[name] or [name]
        slot: Toml = {"type": _TYPES[kind]} if kind in _TYPES else {}
        if kind not in ("", "text", "any", "unfeaturized", "categorical", *_TYPES):
            note("Slot types (the slot holds one text)", f"{name} ({kind})")
        if dimension := next((entity for entity in entities if entity in extracted), None):
            slot |= _DUCKLING[dimension]
            if dimension == "time":
                note('Times of day and periods (the slot is a "date", and may be a "time")', name)
            elif slot["type"] == "number" and dimension in nlu.seen:
                slot = {"pattern": [r"\d+(?:[.,]\d+)*"]}  # Examples add words: "the minimum".
        for value in node["values"].texts:
            nlu.add_synonyms(name, value, [])
        if tagged := [entity for entity in dict.fromkeys(entities) if entity in nlu.seen]:
            slot |= {} if tagged == [name] else {"entity": tagged}
        elif not slot and self.entities[name] and not {*entities} & {*nlu.lookups, *nlu.patterns}:
            note("Entities that no example marks", entities[0])
        if intents := self._intent_values(name, nlu):
            slot["intents"] = intents
            if all(isinstance(value, bool) for value in intents.values()):
                slot["type"] = "boolean"
        if node["initial_value"]:
            slot["default"] = node["initial_value"].value
        node["influence_conversation"].dismiss()  # The stories read it.
        for mapping in self._mappings[name]:
            if mapping["type"].text not in (
                "from_entity",
                "from_text",
                "from_intent",
                "from_trigger_intent",
            ):
                note("Custom slot mappings (set the slot's key in `state` from an action)", name)
            elif (
                mapping["conditions"]
                or mapping["not_intent"]
                or (mapping["intent"] and "value" not in mapping)
            ):
                note("Limits on when a slot is filled (a form takes what fits its fields)", name)
            mapping.dismiss()
        return slot | {"remember": True}

    def _intent_values(self, name: str, nlu: Nlu) -> Toml:
        values: Toml = {}
        for mapping in self._of_type(name, "from_intent"):
            value, intents = mapping["value"].value, mapping["intent"].texts
            # A yes or no in a slot such as `email` is a signal to a validation action.
            signal = isinstance(value, bool) and self.entities[name]
            if signal or value is None or not intents or not set(intents) <= set(nlu.intents):
                self._project.note("from_intent mappings", f"{name} ({mapping.source})")
            else:
                values |= dict.fromkeys(intents, value)
        return values

    def _sources(self, name: str) -> list[str]:
        """The names under which the NLU data may list the slot's words."""
        roleless = (
            [each["entity"].text for each in self._of_type(name, "from_entity")]
            if name in self._mappings
            else []
        )
        return list(dict.fromkeys([name, *self.entities.get(name, []), *roleless]))

    def _place_synonyms(self, slots: dict[str, Toml], nlu: Nlu) -> None:
        """Give each synonym to the entities that are known to have one of its words."""
        known = {
            source: nlu.seen.get(source, set())
            | {word.lower() for word in (*nlu.lookups.get(source, ()), *nlu.values.get(source, ()))}
            for name in slots
            for source in self._sources(name)
        }
        for value, synonyms in nlu.synonyms.items():
            words = {word.lower() for word in (value, *synonyms)}
            owners = [source for source in known if known[source] & words]
            for source in owners:
                nlu.add_synonyms(source, value, synonyms)
            if not owners:
                self._project.note("Synonyms of a value that no entity or slot has", value)

    def _add_vocabulary(self, name: str, slot: Toml, nlu: Nlu, draft: Draft) -> None:
        entries: list[str] = []
        for source in self._sources(name):
            for value, synonyms in nlu.values.get(source, {}).items():
                known = slot.setdefault("values", {}).get(value, [])
                slot["values"][value] = list(dict.fromkeys([*known, *synonyms]))
            for pattern in nlu.patterns.get(source, ()):
                try:
                    re.compile(pattern)
                    slot["pattern"] = [*slot.get("pattern", ()), pattern]
                except (re.error, OverflowError, RecursionError):
                    self._project.note("Regexes that don't compile", pattern)
            entries += nlu.lookups.get(source, ())
        values = slot.get("values", {})
        listed = {word for words in values.values() for word in words}
        rows = [[entry] for entry in sorted(set(entries) - listed)]
        if len(values) > _MOST_INLINE_VALUES:
            rows += [[value, *synonyms] for value, synonyms in slot.pop("values").items()]
        if rows:
            table = io.StringIO()
            csv.writer(table, "excel-tab", quoting=csv.QUOTE_ALL).writerows(rows)
            stem = re.sub(r"[^\w-]", "_", name)[:60]
            slot["table"] = draft.add_file(f"lookups/{stem}.tsv", table.getvalue().encode())
