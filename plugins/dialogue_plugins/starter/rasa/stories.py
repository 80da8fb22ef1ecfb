"""What Rasa's rules and stories say should follow each intent and each finished form."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, field, replace

from dialogue_plugins.starter.rasa.nodes import Node
from dialogue_plugins.starter.rasa.project import Project
from dialogue_plugins.starter.rasa.responses import equals, slot_variable
from dialogue_plugins.starter.rasa.slots import Slots

# These mean nothing without the question that they answer.
ANSWERS = ("affirm", "deny", "yes", "no", "inform")
END_OF = "the end of "


@dataclass
class Step:
    """A turn of a rule or story."""

    trigger: str
    """An intent, or `END_OF` and a form."""
    source: str
    is_rule: bool
    actions: list[str] = field(default_factory=list)
    after: str = ""
    """The last action of the turn before."""
    entities: tuple[str, ...] = ()
    tests: tuple[str, ...] = ()
    """Expressions on slots."""
    in_form: bool = False


class Stories:
    def __init__(self, project: Project, slots: Slots) -> None:
        self._project = project
        self._slots = slots
        self._steps: defaultdict[str, list[Step]] = defaultdict(list)
        self._checkpoints: defaultdict[str, set[str]] = defaultdict(set)
        """The actions that lead to each."""
        for intent, details in project.named("intents").items():
            if action := details["triggers"].text:
                self._steps[intent].append(Step(intent, details.source, True, [action]))
        for rule in project.entries("rules"):
            self._walk(rule, "rule")
        for story in project.entries("stories"):
            self._walk(story, "story")

    def resolve(self) -> Iterator[Step]:
        """For each trigger, the steps that don't contradict each other, the narrowest first."""
        for trigger, steps in self._steps.items():
            steps = [each for step in steps if step.actions for each in self._expanded(step)]
            free = [step for step in steps if not step.in_form]
            chosen = self._resolve(trigger, free or steps)
            yield from sorted(chosen, key=lambda s: (not s.after, -len(s.entities + s.tests)))
            for step in steps if free else ():
                if step.in_form and all(step.actions != other.actions for other in chosen):
                    kind = "What an intent does only inside a form (forms handle interruptions)"
                    self._project.note(kind, trigger)

    def _expanded(self, step: Step) -> list[Step]:
        if not step.after.startswith(">"):
            return [step]
        return [replace(step, after=each) for each in sorted(self._checkpoints[step.after] or [""])]

    def _resolve(self, trigger: str, steps: list[Step]) -> list[Step]:
        chosen = self._agreed(
            [s for s in steps if s.is_rule], lambda s: (s.entities, s.tests, s.after)
        )
        if any(not (rule.entities or rule.tests or rule.after) for rule in chosen):
            return chosen  # In Rasa too, a rule wins over any story.
        stories = [step for step in steps if not step.is_rule]
        needs_question = trigger in ANSWERS and all(step.after for step in stories)
        if _agree(stories):
            stories = [replace(step, entities=(), tests=()) for step in stories]
        for group in _grouped(stories, lambda step: (step.entities, step.tests)):
            if _agree(group) and not needs_question:
                chosen.append(replace(group[0], after=""))
            else:
                chosen += self._agreed(group, lambda step: step.after)
        return chosen

    def _agreed(self, steps: list[Step], key: Callable[[Step], Hashable]) -> list[Step]:
        """A step for each group, with the actions that all of the group start with."""
        agreed = []
        for group in _grouped(steps, key):
            shared = group[0].actions
            while any(step.actions[: len(shared)] != shared for step in group):
                shared = shared[:-1]
            if not _agree(group):
                places = " and ".join(
                    list({tuple(s.actions): s.source for s in group}.values())[:2]
                )
                kind = "Turns on which stories disagree (only their common start is kept)"
                self._project.note(kind, f"{group[0].trigger} ({places})")
            if shared:
                agreed.append(replace(group[0], actions=shared))
        return agreed

    def _walk(self, story: Node, kind: str) -> None:
        story[kind].dismiss()  # Its title.
        is_rule = kind == "rule"
        current: list[Step] = []
        tests: dict[str, str] = {}
        last = form = ""
        for node in [*story["condition"], *story["steps"]]:
            said = [each for each in node["or"] or [node] if "intent" in each]
            if said:
                current = [
                    Step(
                        each["intent"].text.strip(), each.source, is_rule, [], last,
                        self._entities(each["entities"]), tuple(tests.values()), bool(form),
                    )
                    for each in said
                ]  # fmt: skip
                for step in current:
                    self._steps[step.trigger].append(step)
            elif "user" in node:
                self._project.note("Turns that have a text and no intent", node.source)
                node.dismiss()
                current = []
            elif "slot_was_set" in node:
                tests |= self._tests(node["slot_was_set"])
                for step in current:
                    step.tests = step.tests if step.actions else tuple(tests.values())
            elif "active_loop" in node:
                form = node["active_loop"].text
            elif "checkpoint" in node:
                name = f">{node['checkpoint'].text}"
                self._checkpoints[name] |= {last} - {""}
                last, current = last or name, []
            elif (action := node["action"].text.strip()) not in ("", "action_listen"):
                if last and not current:
                    self._project.note("Actions that follow no intent or form", node.source)
                for step in current if action != form else ():
                    step.actions.append(action)
                last = action
                if action in self._slots.required:
                    # Nothing but the user can follow a form until it has finished.
                    current = [
                        Step(END_OF + action, node.source, is_rule, tests=tuple(tests.values()))
                    ]
                    self._steps[END_OF + action] += current

    def _entities(self, entities: Node) -> tuple[str, ...]:
        """As in Rasa, what counts is that an entity is there, and not its value."""
        names = {
            name
            for each in entities
            for name in ([each["entity"].text] if "entity" in each else dict(each.named()))
        }
        entities.dismiss()
        return tuple(sorted(names - {"role", "group"}))

    def _tests(self, assignments: Node) -> dict[str, str]:
        tests = {}
        for each in assignments:
            for name, value in each.named():
                kind, variable = self._slots.steers(name), slot_variable(name)
                if kind in ("bool", "categorical") and value:
                    tests[name] = equals(variable, value.value if kind == "bool" else value.text)
                elif kind:
                    is_set = value or not each.is_mapping
                    tests[name] = f"{variable} is {'not ' if is_set else ''}none"
        assignments.dismiss()
        return tests


def _grouped(steps: list[Step], key: Callable[[Step], Hashable]) -> list[list[Step]]:
    groups = defaultdict(list)
    for step in steps:
        groups[key(step)].append(step)
    return list(groups.values())


def _agree(steps: list[Step]) -> bool:
    return all(step.actions == steps[0].actions for step in steps)
