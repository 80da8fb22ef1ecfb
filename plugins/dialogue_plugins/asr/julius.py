"""Julius's module mode. It only looks like XML: old versions write a raw <s> in attributes."""

import asyncio
import math
import re
from collections.abc import AsyncIterator
from contextlib import closing, suppress
from xml.sax.saxutils import unescape

from dialogue.messages import Alternative
from dialogue_plugins.asr.hypothesis import best_of, respace
from dialogue_plugins.asr.streams import LIMIT, Chunks, lines, received
from dialogue_plugins.voice.interfaces import NOTHING, STARTED, Hypothesis
from dialogue_plugins.voice.network import Address
from dialogue_plugins.voice.transports.terminal import note

_TAG = re.compile(r'<(/?[A-Z]+)((?: +[A-Z]+="[^"]*")*) */?>')
_ATTRIBUTE = re.compile(r'([A-Z]+)="([^"]*)"')
_ENTITIES = {"&quot;": '"', "&apos;": "'"}
_SILENCES = {"<s>", "</s>", "<sil>", "<sp>", "silB", "silE", "sil", "sp"}

Attributes = dict[str, str]
Tag = tuple[str, Attributes]


async def from_server(server: Address, encoding: str) -> AsyncIterator[Hypothesis]:
    """Never ends: Julius may start late, or stop and start again."""
    waiting = False
    while True:
        with suppress(OSError):
            reader, writer = await server.connect()
            note(f"Connected to Julius at {server}.")
            waiting = False
            with closing(writer):
                async for heard in hypotheses(received(reader), encoding):
                    yield heard
        if not waiting:
            yield NOTHING
            note(f"Waiting for Julius at {server}. Start it with -module.")
        waiting = True
        await asyncio.sleep(0.5)


async def hypotheses(chunks: Chunks, encoding: str) -> AsyncIterator[Hypothesis]:
    recogniser = None
    async for (name, attributes), *inner in _messages(chunks, encoding):
        # Several recognisers in one Julius each report the same speech, which must act once.
        if "ID" in attributes and name in ("RECOGOUT", "RECOGFAIL"):
            recogniser = recogniser or attributes["ID"]
            if attributes["ID"] != recogniser:
                continue
        if name == "INPUT" and attributes.get("STATUS") == "STARTREC":
            yield STARTED
        elif name in ("RECOGFAIL", "REJECTED"):
            yield NOTHING
        elif name == "RECOGOUT":
            whole = inner and inner[-1][0] == "/RECOGOUT"
            yield _result(inner) if whole else NOTHING


async def _messages(chunks: Chunks, encoding: str) -> AsyncIterator[list[Tag]]:
    """The tags of each message, which ends at a line that holds only a full stop."""
    tags: list[Tag] = []
    size = 0
    async for line in lines(chunks, encoding):
        size += len(line)
        if line == ".":
            if size > LIMIT:
                note(f"Skipped a message of over {LIMIT} characters.")
            elif tags:
                yield tags
            tags, size = [], 0
            continue
        for name, text in _TAG.findall(line):
            if name == "RECOGOUT":  # Whatever came before it was cut short.
                tags, size = [], len(line)
            if size <= LIMIT:
                tags.append(
                    (name, {k: unescape(v, _ENTITIES) for k, v in _ATTRIBUTE.findall(text)})
                )


def _result(tags: list[Tag]) -> Hypothesis:
    sentences: list[tuple[Attributes, list[Attributes]]] = []
    for name, attributes in tags:
        silent = any(attributes.get(key) in _SILENCES for key in ("WORD", "CLASSID", "PHONE"))
        if name in ("SHYPO", "PHYPO"):
            sentences.append((attributes, []))
        elif name == "WHYPO" and sentences and not silent:
            sentences[-1][1].append(attributes)
    ranked = [sentence for sentence in sentences if "RANK" in sentence[0]]
    if not ranked:
        return Hypothesis(_text(sentences[0][1]), final=False) if sentences else NOTHING
    ranked.sort(key=lambda sentence: _number(sentence[0], "RANK") or 0)
    measures = [_number(word, "CM") for word in ranked[0][1] if word.get("WORD")]
    known = [measure for measure in measures if measure is not None and 0 <= measure <= 1]
    return best_of(
        [Alternative(text=_text(words), score=_number(head, "SCORE")) for head, words in ranked],
        confidence=sum(known) / len(known) if known else None,
    )


def _text(words: list[Attributes]) -> str:
    return respace(" ".join(word.get("WORD", "") for word in words))


def _number(attributes: Attributes, name: str) -> float | None:
    with suppress(KeyError, ValueError):
        number = float(attributes[name])
        return number if math.isfinite(number) else None
    return None
