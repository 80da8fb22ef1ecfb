"""Drives the real plugin with real tokens. Each test says what the understander made of them."""

import itertools
import re
from datetime import datetime
from pathlib import Path
from zoneinfo import ZoneInfo

from dialogue import Catalog, Event, Exchange, Label, Slot, Turn, Understanding
from dialogue.config import parse_config
from dialogue.turn.stages import apply_response
from dialogue_plugins.flows.plugin import FlowsPlugin
from dialogue_plugins.flows.settings import FlowsSettings
from dialogue_plugins.tokenizers.english import split_words
from dialogue_plugins.tokenizers.japanese import JapaneseSettings, JapaneseTokenizer

MONDAY = datetime(2027, 1, 4, 9, tzinfo=ZoneInfo("Asia/Tokyo"))
INTENTS = [
    "greet",
    "book",
    "timer",
    "weather",
    "add",
    "affirm",
    "deny",
    "cancel",
    "chat",
    "danger",
    "price",
    "faq/営業",
]
CATALOG = Catalog(
    labels={"intent": INTENTS, "act": ["question", "statement"]},
    slots=["city", "item", "name", "number", "people", "time"],
    tokenizer_plugins=["japanese"],
)
NO_LABELS = Catalog(tokenizer_plugins=["japanese"])
_keys = itertools.count()
split_japanese = JapaneseTokenizer(JapaneseSettings()).split


class Talk:
    def __init__(self, folder: Path, flows: str, actions: str = "", catalog=CATALOG, **settings):
        (folder / "flows.toml").write_text(flows, encoding="utf-8")
        (folder / "actions.py").write_text(actions, encoding="utf-8")
        settings = FlowsSettings.model_validate(
            {"timezone": "Asia/Tokyo", **settings}, context={"folder": folder}
        )
        config = {"languages": ["ja", "en", "fr"][: 2 + (catalog is NO_LABELS)]}
        config = parse_config(config | {"plugins": {"japanese": {}}}, folder / "bot.toml")
        self.plugin = FlowsPlugin(settings, config.context("flows", folder))
        self.offered = self.plugin.start(catalog)
        self.refines = "refine" not in self.offered.unused
        self.now = self._seen = MONDAY.timestamp()
        self.lang = "en"
        self.state, self.timers, self.history = {}, [], []
        self.metadata = {}
        self.response = self.expects = self.turn = None

    async def say(
        self, text, intent=None, confidence=0.95, *, runner_up=None, offer=(), lang=None, **labels
    ):
        """Without an intent the text is out of scope. `[3](people)` in it is a tagged slot."""
        slots = []
        while tag := re.search(r"\[(.+?)\]\((\w+)\)", text):
            end = tag.start() + len(tag[1])
            slots.append(Slot(name=tag[2], start=tag.start(), end=end, text=tag[1]))
            text = text[: tag.start()] + tag[1] + text[tag.end() :]
        self.lang = "ja" if re.search("[ぁ-鿿]", text) else "en" if len(text) > 2 else self.lang
        self.lang = lang or self.lang
        best = Label(name=intent or "chat", confidence=confidence if intent else 0.2)
        second = [Label(name=runner_up, confidence=0.95 - confidence)] if runner_up else []
        others = {task: Label(name=name, confidence=1) for task, name in labels.items()}
        understanding = Understanding(
            in_scope=intent is not None,
            labels={"intent": best, **others},
            ranking={"intent": [best, *second]},
            slots=slots,
            candidates=list(offer),
        )
        tokens = split_japanese(text) if self.lang == "ja" else split_words(text)
        idle, self._seen = self.now - self._seen, self.now
        return await self._turn(text=text, tokens=tokens, understanding=understanding, idle=idle)

    async def event(self, name, /, **data):
        return await self._turn(event=Event(name=name, data=data), idle=self.now - self._seen)

    async def _turn(self, **fields):
        session = {"state": self.state, "timers": self.timers, "history": self.history[-8:]}
        session |= {"expects": self.expects, "metadata": self.metadata, "key": f"k{next(_keys)}"}
        self.turn = turn = Turn(lang=self.lang, now=self.now, **session, **fields)
        if self.refines and turn.text and turn.plain_intent not in self.offered.plain_intents:
            turn.understanding = await self.plugin.refine(turn)
            self.lang = turn.lang = turn.understanding.lang or turn.lang
        self.response = await self.plugin.respond(turn)
        if self.response:
            self.state, self.timers = apply_response(turn, self.response)
        text = self.response and self.response.text
        expects = self.response and self.response.expects
        self.expects = expects or (self.expects if turn.event else None)
        if turn.text or text:
            bot = "(another responder)" if text is None else text
            self.history.append(Exchange(user=turn.text, bot=bot, at=self.now))
        return text
