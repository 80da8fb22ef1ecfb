"""Japanese words by JUMAN++, or by its forerunner JUMAN."""

import re
from collections.abc import Iterator
from pathlib import Path

from pydantic import Field

from dialogue import Catalog, Context, Settings, Token, UserError, fold, hook
from dialogue_juman.analyser import Analyser

# The dictionaries are in full width. Widening also keeps spaces, `#`, `@` and `EOS` in a text
# from being taken for the format's own marks.
_WIDE = {code: code + 0xFEE0 for code in range(0x21, 0x7F)} | {0x20: 0x3000}
_KATAKANA = {code: code + 0x60 for code in range(ord("ぁ"), ord("ゖ") + 1)}
_LONGEST_LINE = 1000  # JUMAN++ refuses a line of more than 4,096 bytes.


class JumanSettings(Settings):
    command: list[str] = Field(default=["jumanpp"], min_length=1)
    """The program and its arguments, run in the config's folder."""
    patience: float = Field(default=8, gt=0)
    """Seconds to wait for a line's analysis before killing the program."""


class JumanPlugin:
    Settings = JumanSettings

    def __init__(self, settings: JumanSettings, context: Context) -> None:
        self._program = settings.command[0]
        self._analyser = Analyser(settings.command, context.folder, settings.patience)

    @hook
    def start(self) -> Catalog:
        try:
            works = self.tokenize("今日は晴れ", "ja")
        except OSError as error:
            raise UserError(
                f"Can't run {self._program}: {error}. "
                "Install JUMAN++, or set `command` under [plugins.juman]."
            ) from None
        if not works:
            self.stop()
            raise UserError(f"{self._program} finds no words in a text. Its dictionary is broken.")
        # A model remembers this name, and refuses to run with another tokenizer.
        return Catalog(tokenizers={"ja": f"{Path(self._program).name} {self._analyser.version()}"})

    @hook
    def tokenize(self, text: str, lang: str) -> list[Token] | None:
        if lang != "ja":
            return None
        folded = fold(text)
        tokens = []
        for offset in range(0, len(folded.text), _LONGEST_LINE):
            piece = folded.text[offset : offset + _LONGEST_LINE]
            for start, end, norm, reading in self._words(piece):
                span = folded.span(offset + start, offset + end)
                tokens.append(Token(piece[start:end], *span, norm, reading))
        return tokens

    def _words(self, text: str) -> Iterator[tuple[int, int, str, str]]:
        wide = text.translate(_WIDE)
        if wide[-1] > "\uffff":  # JUMAN drops such a character when it ends the line.
            wide += "\u3000"
        end = 0
        for line in self._analyser.analyse(wide):
            surface, reading, lemma, *_ = line.split(" ")
            if word := surface.strip():
                start = wide.index(word, end)
                end = start + len(word)
                listed = re.search("代表表記:([^/]+)/", line)
                norm = fold(listed[1] if listed else lemma).text
                yield start, end, norm, fold(reading).text.translate(_KATAKANA)

    @hook
    def stop(self) -> None:
        self._analyser.close()
