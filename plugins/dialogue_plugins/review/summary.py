"""The figures that a review opens with."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

from dialogue import Table
from dialogue_plugins.review.groups import Group, question_name
from dialogue_plugins.review.turns import StoredTurn

_SHARES = ("answered", "offered", "declined", "missed", "handed_over")
_UNANSWERED = 10


class Summary:
    def __init__(self) -> None:
        self.sessions = 0
        self.outcomes: Counter[str] = Counter()
        self.thumbs: Counter[str] = Counter()
        self.forms: dict[str, Counter[str]] = defaultdict(Counter)
        self.questions: dict[str, dict[str, Counter[str]]] = defaultdict(
            lambda: defaultdict(Counter)
        )

    def add(self, turns: Sequence[StoredTurn]) -> None:
        """Count one session, whose trouble has been found."""
        self.sessions += bool(turns)
        asked: dict[str, list[str]] = {}  # Of each open form, the questions so far.
        for turn in turns:
            outcome, before, form = turn.outcome, turn.asked.get("form"), turn.expects.get("form")
            if turn.text:
                self.outcomes[outcome if outcome in _SHARES else "answered"] += 1
            if turn.rating in ("up", "down"):
                self.thumbs[turn.rating] += 1
            if "form answer" in turn.reasons:
                self.questions[before or ""][question_name(turn.asked)]["failed"] += 1
            if outcome == "completed" and before in asked and before != form:
                self._close(before, asked.pop(before), "completed")
            if not turn.expects or (turn.text and not turn.previous):
                for name in list(asked):
                    self._close(name, asked.pop(name), "left")
            if form and (form in asked or turn.answer["source"] != "fallback"):
                question = question_name(turn.expects)
                self.questions[form][question]["asked"] += question not in asked.get(form, ())
                asked.setdefault(form, []).append(question)
        for name, questions in asked.items():
            self._close(name, questions, "left")

    def _close(self, form: str, questions: list[str], end: str) -> None:
        self.forms[form].update(("started", end))
        self.questions[form][questions[-1]][end] += 1

    def figures(self, groups: Sequence[Group]) -> dict[str, Any]:
        turns = self.outcomes.total()
        unanswered = sorted((one for one in groups if one.unanswered), key=lambda g: -g.unanswered)
        return {
            "turns": turns,
            "sessions": self.sessions,
            "outcomes": {name: self.outcomes[name] for name in _SHARES},
            "shares": {name: self.outcomes[name] / max(turns, 1) for name in _SHARES},
            "thumbs": {name: self.thumbs[name] for name in ("up", "down")},
            "forms": {name: self._form_figures(name) for name in sorted(self.forms)},
            "unanswered": [
                {"text": group.items[0].text, "turns": group.unanswered}
                for group in unanswered[:_UNANSWERED]
            ],
        }

    def _form_figures(self, form: str) -> dict[str, Any]:
        questions = {
            name: {key: counts[key] for key in ("asked", "failed", "left")}
            for name, counts in self.questions[form].items()
        }
        ends = {key: self.forms[form][key] for key in ("started", "completed")}
        return ends | {"questions": questions}


def tables(figures: dict[str, Any]) -> list[Table]:
    title = "Turns: {turns:,}. Sessions: {sessions:,}. Thumbs: {up:,} up, {down:,} down"
    shares = [
        [name.replace("_", " "), figures["outcomes"][name], round(100 * share, 1)]
        for name, share in figures["shares"].items()
    ]
    found = [Table(title.format(**figures, **figures["thumbs"]), ["Outcome", "Turns", "%"], shares)]
    for name, form in figures["forms"].items():
        title = f"The form {name}: {form['started']:,} started, {form['completed']:,} completed"
        rows = [[question, *counts.values()] for question, counts in form["questions"].items()]
        found.append(Table(title, ["Question", "Asked", "Failed answers", "Left here"], rows))
    if rows := [[one["turns"], one["text"]] for one in figures["unanswered"]]:
        found.append(Table("The commonest questions with no answer", ["Turns", "Question"], rows))
    return found
