"""Rules and forms that do what a Rasa project's stories, rules and forms do."""

import json
from dataclasses import replace

from dialogue_plugins.starter.draft import Toml
from dialogue_plugins.starter.rasa.nlu import Nlu
from dialogue_plugins.starter.rasa.project import Project
from dialogue_plugins.starter.rasa.responses import Responses, as_template, branching
from dialogue_plugins.starter.rasa.slots import Slots
from dialogue_plugins.starter.rasa.stories import END_OF, Step, Stories

_FALLBACKS = ("nlu_fallback", "oos")  # The understander turns the second away.
_ENDS_FORM = ("action_deactivate_loop", "action_deactivate_form")


class FlowWriter:
    def __init__(self, project: Project, nlu: Nlu, slots: Slots, slot_names: set[str]) -> None:
        self._project = project
        self._intents = nlu.intents
        self._families: dict[str, list[str]] = {}
        """`faq/hours` and its like, under `faq`."""
        for intent in nlu.intents:
            self._families.setdefault(intent.partition("/")[0], []).append(intent)
        self._slots = slots
        self._slot_names = slot_names
        self._responses = Responses(project, slot_names)
        self._steps = list(Stories(project, slots).resolve())
        self._endings = {
            form: [action for step in self._last_steps(form) for action in step.actions]
            for form in slots.required
        }
        self._answered: set[str] = set()

    def rules(self) -> list[Toml]:
        steps = self._reachable(self._intent_steps())
        awaited, names = {step.after for step in steps}, self._names_by_ending(steps)
        rules: dict[str, Toml] = {}
        for step in steps:
            kind = "intent" if step.trigger in self._intents else "event"
            if kind == "event":
                self._project.note("Intents with no examples (send an event instead)", step.trigger)
            conditions = {
                "after": names[step.after],
                "slots": list(step.entities),
                "when": " and ".join(step.tests),
            }
            rule: Toml = {key: value for key, value in conditions.items() if value}
            rule |= self._effects(step.actions, step.trigger)
            if step.actions[-1] in awaited and step.actions[-1] not in self._endings:
                rule["name"] = step.actions[-1]
            # Intents that get the same reply share a rule, unless that would reorder their rules.
            shared = json.dumps([kind, rule, step.trigger in self._answered and len(rules)])
            rules.setdefault(shared, {kind: [], **rule})[kind].append(step.trigger)
            self._answered.add(step.trigger)
        if not rules:
            return [{"intent": "*", "say": "{{ label }}"}]
        return [
            rule | {key: rule[key][0] for key in ("intent", "event") if len(rule.get(key, ())) == 1}
            for rule in rules.values()
        ]

    def forms(self) -> dict[str, Toml]:
        forms: dict[str, Toml] = {}
        for form, names in self._slots.required.items():
            ending = self._ending(form)
            following = ending.get("form")
            while following in forms:
                following = forms[following].get("form")
            if following == form:
                self._project.note("Forms that would start again as soon as they end", form)
                ending = {"say": ending.get("say", "OK.")}
            if names:
                forms[form] = ending | {"fields": {name: self._field(form, name) for name in names}}
        return forms

    def fallback(self) -> str | None:
        actions = [a for step in self._steps if step.trigger in _FALLBACKS for a in step.actions]
        for action in actions:
            if action not in self._responses:
                self._project.note("Fallback actions", action)
        texts = map(self._responses.plain, [*actions, "utter_default"])
        return next(filter(None, texts), None)

    def note_the_rest(self) -> None:
        if self._answered:
            settled = {*self._answered, *(self._families.keys() - self._intents), *_FALLBACKS}
            for intent in dict.fromkeys([*self._intents, *self._project.named("intents")]):
                if intent not in settled:
                    has = (
                        "no reply of their own"
                        if intent in self._intents
                        else "no examples or reply"
                    )
                    self._project.note(f"Intents with {has}", intent)
        said = {action for step in self._steps for action in step.actions}
        for action, details in self._project.named("actions").items():
            details.dismiss()
            if action not in self._responses and action not in said:
                kind = "Form validation (use a field's `check` or `validate`)"
                self._project.note(
                    kind if action.startswith("validate_") else "Other custom actions", action
                )
        self._responses.note_unused()

    def _intent_steps(self) -> list[Step]:
        """The steps by intent as written: a rule for `faq` is one for each of `faq/hours`, ..."""
        steps = []
        for step in self._steps:
            if step.trigger.startswith(END_OF) or step.trigger in _FALLBACKS:
                continue
            for intent in self._families.get(step.trigger, [step.trigger]):
                retrieval = (f"utter_{step.trigger}", f"respond_{step.trigger}")
                actions = [f"utter_{intent}" if a in retrieval else a for a in step.actions]
                steps.append(replace(step, trigger=intent, actions=actions))
        covered = {*_FALLBACKS, *(step.trigger for step in steps)}
        return steps + [
            Step(intent, "", True, [f"utter_{intent}"])
            for intent in self._intents
            if intent not in covered and f"utter_{intent}" in self._responses
        ]

    def _reachable(self, steps: list[Step]) -> list[Step]:
        """Without the steps that wait for a reply or an entity that this bot never has."""
        while True:
            endings, kept = self._names_by_ending(steps), []
            for step in steps:
                if step.after in endings and self._slot_names.issuperset(step.entities):
                    kept.append(step)
                else:
                    kind = "Turns that depend on something that isn't carried over"
                    self._project.note(kind, f"{step.trigger} ({step.source})")
            if len(kept) == len(steps):
                return kept
            steps = kept

    def _names_by_ending(self, steps: list[Step]) -> dict[str, list[str]]:
        """For each action, the names of the rules and forms that end with it."""
        names = {"": [], **{step.actions[-1]: step.actions[-1:] for step in steps}}
        for form, actions in self._endings.items():
            if not self._slots.required[form]:
                names.pop(form, None)
            elif actions:
                names.setdefault(actions[-1], []).append(form)
        return names

    def _effects(self, actions: list[str], intent: str) -> Toml:
        form = next((action for action in actions if action in self._endings), None)
        if form and not self._slots.required[form]:
            actions, form = [*actions, *self._endings[form]], None
        said = [action for action in actions if action not in (*self._endings, *_ENDS_FORM)]
        effects = self._responses.reply(said)
        if intent and any(action in _ENDS_FORM for action in actions):
            effects["urgent"] = True
        if form:
            effects["form"] = form
            # Rasa asks again only because the action that ends a form usually clears its slots.
            cleared = any(action not in self._responses for action in self._endings[form])
            values = {
                name: "none"
                for name in self._slots.required[form]
                if cleared or self._slots.is_yes_or_no(name)
            }
            values |= {name: repr(v) for name, v in self._slots.triggered(form, intent).items()}
            if values:
                effects["set"] = values
        elif not effects.get("say"):
            effects["say"] = "OK."
        return effects

    def _last_steps(self, form: str) -> list[Step]:
        """What may follow the finished form, the narrowest first."""
        steps = [step for step in self._steps if step.trigger == END_OF + form]
        return [step for step in steps if step.is_rule] or steps

    def _ending(self, form: str) -> Toml:
        steps = self._last_steps(form)
        endings = [self._effects(step.actions, "") for step in steps] or [self._effects([], "")]
        if all(ending == endings[0] for ending in endings):
            return endings[0]
        branches = []
        for step, ending in zip(steps, endings, strict=True):
            say = ending.get("say", "")
            if len(ending) > 1 or not say or isinstance(say, list):
                self._project.note(
                    "All but the text of an ending that depends on a slot", step.source
                )
            test = " and ".join(step.tests) or "true"
            branches.append((test, say[0] if isinstance(say, list) else say))
        return {"say": branching(branches, "OK.")}

    def _field(self, form: str, name: str) -> Toml:
        for response in (f"utter_ask_{form}_{name}", f"utter_ask_{name}"):
            if response in self._responses and (reply := self._responses.reply([response])):
                return {"ask": reply.pop("say"), **reply}
        self._project.note("Questions that an action asked (rewrite the field's `ask`)", name)
        if self._slots.is_yes_or_no(name):
            return {"ask": "Shall I go ahead?"}
        return {"ask": as_template(f"What is the {name.replace('_', ' ')}?")}
