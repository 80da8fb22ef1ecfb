"""Puts a Rasa project's parts together as a bot's data and flows."""

import json
import re
from pathlib import Path

from dialogue import UserError, guess_language
from dialogue_models.data.dataset import Example
from dialogue_models.data.languages import Detector, language_code
from dialogue_models.data.markup import mark_inline
from dialogue_plugins.starter.draft import Draft, Toml
from dialogue_plugins.starter.rasa.flows import FlowWriter
from dialogue_plugins.starter.rasa.nlu import Nlu
from dialogue_plugins.starter.rasa.project import Project
from dialogue_plugins.starter.rasa.slots import Slots


def add_rasa_project(draft: Draft, paths: list[Path], lang: str | None) -> None:
    project = Project(paths)
    slots = Slots(project)
    nlu = Nlu(project, {entity for entities in slots.entities.values() for entity in entities})
    _add_examples(draft, project, nlu, lang)
    declared = slots.convert(nlu, draft)
    writer = FlowWriter(project, nlu, slots, {*declared, *nlu.seen})
    flows = {"rule": writer.rules(), "forms": writer.forms(), "slots": declared}
    draft.flows = {key: value for key, value in flows.items() if value}
    draft.fallback = writer.fallback()
    writer.note_the_rest()
    for session in project.sections("session_config"):
        written = session["session_expiration_time"]
        if not re.fullmatch(r"(\d{1,9}(\.\d+)?)?", written.text):
            raise UserError(f"{written.source}: `session_expiration_time` must be in minutes")
        carries_over = session["carry_over_slots_to_new_session"].text.lower() != "false"
        if seconds := round(float(written.text or 0) * 60):
            draft.flow_settings["idle_timeout"] = seconds
            if not carries_over:
                draft.flow_settings["forget"] = list(slots.entities)
    draft.left_out += project.left_out()


def _add_examples(draft: Draft, project: Project, nlu: Nlu, lang: str | None) -> None:
    stated = [section.text for section in project.sections("language") if section]
    detector, known = Detector(guess_language), []
    for _, text, _, source in nlu.examples:
        try:
            default = lang or (language_code(stated[0]) if stated else "")
            # Projects in Japanese often keep the `language: en` that Rasa wrote.
            unsure = not default or (default == "en" and not lang and not text.isascii())
            known.append((detector.evident(text) or default) if unsure else default)
        except ValueError as error:
            raise UserError(f"{source}: {error}") from None
    langs = detector.settle([example[1] for example in nlu.examples], known)
    examples = [
        Example(text, code, {"intent": intent}, tuple(spans), None, source)
        for (intent, text, spans, source), code in zip(nlu.examples, langs, strict=True)
    ]
    rows: list[Toml] = [
        {"text": mark_inline(row.text, row.slots or ()), "lang": row.lang, "labels": row.labels}
        for row in examples
    ]
    if not all(row["text"] for row in rows):  # Brackets in a text would be read as marks.
        for row, example in zip(rows, examples, strict=True):
            row |= {"text": example.text, "slots": [span._asdict() for span in example.slots or ()]}
    if examples:
        lines = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)
        draft.partitions["data"].append(draft.add_file("data/examples.jsonl", lines.encode()))
        draft.examples += examples
