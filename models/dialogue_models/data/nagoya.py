"""The Nagoya University Conversation Corpus (名大会話コーパス), as it is downloaded."""

import re
from collections.abc import Iterable, Iterator

# A speaker's code, anywhere in a line, or the odd labels that open one.
_SPEAKER = re.compile(r"([FM]\d{3}|^[XＸ]|^ＭＳ)：")
# A listener's interjections, events such as laughter, and the transcriber's glosses.
_ASIDE = re.compile("（[^（）]*）|＜[^＜＞]*＞|【[^【】]*】")
_BRACKET = re.compile("[（）＜＞【】]")


def nagoya_messages(lines: Iterable[str]) -> Iterator[tuple[str, str]]:
    """Each speaker and what they said. A line without a label continues the previous speaker."""
    speaker = ""
    for line in map(str.strip, lines):
        if line.startswith(("＠", "％")):
            continue
        removed = 1
        while removed:  # Asides nest, but only shallowly.
            line, removed = _ASIDE.subn("", line)
        first, *rest = _SPEAKER.split(_BRACKET.sub("", line))
        labelled = [(speaker, first), *zip(rest[::2], rest[1::2], strict=True)]
        for speaker, text in labelled:
            if speaker and re.search(r"\w", text):
                yield speaker, text
