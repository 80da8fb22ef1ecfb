"""What a new understander gets wrong that the old one got right."""

from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any

from dialogue import Table, UserError, Workbench, guess_language
from dialogue_models.data.dataset import Example
from dialogue_models.understander.model import Prediction
from dialogue_models.understander.rows import SLOTS, main_task
from dialogue_plugins.conversation_tests.files import conversation_folders, read_conversation
from dialogue_plugins.trainer.previous import History
from dialogue_plugins.understander.entries import is_outside
from dialogue_plugins.understander.index_file import IndexFile
from dialogue_plugins.understander.model import Model
from dialogue_plugins.understander.plugin import UnderstanderPlugin
from dialogue_plugins.understander.training_data import TrainingData

_OUTSIDE = "(out of scope)"
_ROWS_SHOWN = 20


def find_changes(plugin: UnderstanderPlugin, history: History, bench: Workbench) -> dict[str, Any]:
    """Conversation tests are only understood and not played, since playing runs their actions."""
    settings, context = plugin.settings, plugin.context
    old = history.open_previous(bench.catalog)
    plugin.start(bench.catalog)
    main = plugin.model.faq.task if plugin.model.faq else main_task(plugin.model.labels) or ""
    data = TrainingData(
        settings, context, IndexFile(settings, context, bench.catalog).main_questions
    )
    taught = f"{settings.corrections}:"
    reviewed = {row.source: row for row in data.dataset.examples if row.source.startswith(taught)}
    tests = data.read(settings.test, "test").examples
    rows = [*tests, *reviewed.values(), *_conversation_rows(plugin, main)]
    changes: dict[str, Any] = {"checked": len(rows), "fixed": 0, "broken": [], "different": []}
    tokenised = [(row.text, row.lang, bench.tokenize(row.text, row.lang)) for row in rows]

    def read(model: Model) -> list[dict[str, str]]:
        return [_labels(one[0], model.predict(*one).prediction, main) for one in tokenised]

    bench.progress("comparing", 0, 1, "with the old model")
    with ThreadPoolExecutor(2) as threads:
        readings = list(threads.map(read, (old, plugin.model)))
    bench.progress("comparing", 1, 1, "")
    for row, before, now in zip(rows, *readings, strict=True):
        truth = dict(row.labels)
        if _OUTSIDE in truth.values() or is_outside(row, settings.out_of_scope):
            truth = {main: _OUTSIDE}
        elif row.slots is not None:
            truth[SLOTS] = _slots(row.text, row.slots)
        kind = "broken" if truth else "different"
        source = row.source.removeprefix(f"{context.folder}/")
        for task, expected in (truth or {main: before[main]}).items():
            changes["fixed"] += before.get(task) != expected == now.get(task)
            if before.get(task) == expected != now.get(task):
                change = {"text": row.text, "task": task, "was": expected, "now": now.get(task)}
                changes[kind].append(change | {"source": source})
    changes["broken"].sort(key=lambda change: change["task"] != main)
    return changes


def _labels(text: str, prediction: Prediction, main: str) -> dict[str, str]:
    labels = {task: ranked[0][0] for task, ranked in prediction.ranking.items() if ranked}
    if not prediction.in_scope or main not in labels:
        labels[main] = _OUTSIDE
    return labels | {SLOTS: _slots(text, prediction.slots)}


def _slots(text: str, spans: Iterable[tuple[str, int, int]]) -> str:
    return ", ".join(f"[{text[start:end]}]({name})" for name, start, end in spans) or "(none)"


def _conversation_rows(plugin: UnderstanderPlugin, main: str) -> Iterator[Example]:
    config = plugin.context.config
    for folder in conversation_folders(config.path):
        for path in sorted(folder.rglob("*.toml")):
            lang = None
            with suppress(UserError):  # `dialogue test` names the mistake.
                for number, step in enumerate(read_conversation(path).turn, 1):
                    if not step.user or step.user.startswith("/"):
                        continue
                    lang = guess_language(step.user, config.languages, lang)[0]
                    labels = step.labels | ({"intent": step.intent} if step.intent else {})
                    labels = {main: _OUTSIDE} if step.in_scope is False else labels
                    if labels or step.expects_reply:
                        yield Example(step.user, lang, labels, source=f"{path}, turn {number}")


def describe_changes(changes: dict[str, Any]) -> Iterator[Table | str]:
    broken, different = changes["broken"], changes["different"]
    titles = {
        "Right under the old model, and wrong now": broken,
        "Understood differently in conversation tests (run `dialogue test`)": different,
    }
    for title, found in titles.items():
        if found:
            more = f" (the first {_ROWS_SHOWN}; --json lists all)" * (len(found) > _ROWS_SHOWN)
            rows = [list(change.values()) for change in found[:_ROWS_SHOWN]]
            yield Table(title + more, ["Text", "Task", "Was", "Now", "From"], rows)
    if changes["checked"]:
        yield (
            f"Compared with the old model on {changes['checked']:,} test rows and reviewed turns: "
            f"{changes['fixed']:,} fixed, {len(broken):,} broken."
        )
    if broken or different:
        yield "`dialogue train CONFIG --undo` goes back to the old model."
