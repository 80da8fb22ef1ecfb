"""Conversations from JSON Lines, tables, transcripts, RealPersonaChat and the Nagoya corpus."""

import re
import zlib
from collections.abc import Iterable, Iterator
from itertools import groupby
from pathlib import Path

from dialogue_models.data.files import find_files, is_built_in, is_jsonl, read_lines, read_objects
from dialogue_models.data.languages import language_code
from dialogue_models.data.nagoya import nagoya_messages
from dialogue_models.data.tables import Row, read_sheets
from dialogue_models.errors import ModelError

Dialogue = list[str]
"""Turns, each by another speaker than the one before."""

_CORPUS_FILE = re.compile(r"(data)?\d+\.(json|txt)", re.IGNORECASE)
_NOT_A_TRANSCRIPT = re.compile("readme|licen[cs]e|copying|notice|requirements", re.IGNORECASE)
_PROMPT_HEADERS = {"prompt", "text", "question", "input", "user", "utterance", "message", "q"}
_PROMPT_HEADERS |= {"発話", "質問", "入力", "入力文", "ユーザー"}
_REPLY_HEADERS = {"reply", "response", "answer", "output", "bot", "a"}
_REPLY_HEADERS |= {"応答", "回答", "返答", "返事", "出力", "応答文", "出力文", "ボット"}


def find_conversations(paths: Iterable[Path]) -> list[Path]:
    """Like `find_files`, plus a folder's transcripts and a corpus's numbered files at any depth."""
    files = []
    for path in paths:
        found = {file for file in path.rglob("*") if _CORPUS_FILE.fullmatch(file.name)}
        found |= {file for file in path.glob("[!.~]*") if is_built_in(file) or _is_transcript(file)}
        files += sorted(found) or find_files([path])
    return list(dict.fromkeys(files))


def read_conversations(files: Iterable[Path], lang: str, encoding: str = "utf-8") -> list[Dialogue]:
    """The files' dialogues, but for those that are marked as being in another language."""
    return [turns for path in files for turns in _read(path, lang, encoding) if len(turns) > 1]


def split_dialogues(dialogues: Iterable[Dialogue]) -> tuple[list[Dialogue], list[Dialogue]]:
    """Training and held-out dialogues, 19 to 1. Copies of a dialogue always land together."""
    sides: tuple[list[Dialogue], list[Dialogue]] = [], []
    for turns in dialogues:
        sides[zlib.crc32("\n".join(turns).encode()) % 20 == 0].append(turns)
    return sides


def _is_transcript(path: Path) -> bool:
    is_text = path.name.lower().endswith((".txt", ".txt.gz"))
    return is_text and not _NOT_A_TRANSCRIPT.match(path.name)


def _read(path: Path, lang: str, encoding: str) -> Iterator[Dialogue]:
    name = path.name.lower().removesuffix(".gz")
    if is_jsonl(path):
        for number, row in read_objects(path):
            try:
                wanted = not row.get("lang") or language_code(str(row["lang"])) == lang
            except ValueError as error:
                raise ModelError(f"{path}:{number}: {error}") from None
            if wanted and "utterances" in row:  # RealPersonaChat.
                yield _turns(row["utterances"], "interlocutor_id", f"{path}:{number}")
            elif wanted:
                yield _turns(row.get("turns"), "speaker", f"{path}:{number}")
    elif name.endswith(".txt") and (lines := _transcript(path, encoding)):
        if "".join(lines).startswith("＠"):
            yield _merge(nagoya_messages(lines), "")
        else:  # A turn a line, and a blank line between dialogues.
            yield from (list(turns) for filled, turns in groupby(lines, bool) if filled)
    else:
        for sheet, rows in read_sheets(path, encoding).items():
            yield from _table(sheet, rows)


def _transcript(path: Path, encoding: str) -> list[str] | None:
    """The lines, unless tabs show the file to be a table."""
    lines = [line.strip() for line in read_lines(path, encoding)]
    return None if sum("\t" in line for line in lines) > sum(map(bool, lines)) / 2 else lines


def _turns(messages: object, speaker_key: str, place: str) -> Dialogue:
    if not isinstance(messages, list) or not all(
        isinstance(message, dict) and isinstance(message.get("text"), str) for message in messages
    ):
        raise ModelError(
            f'{place}: a conversation needs a list of turns, as in {{"turns": [{{"speaker": "A", '
            '"text": "Hi"}, {"speaker": "B", "text": "Hello"}]}'
        )
    return _merge(((m.get(speaker_key) or i, m["text"]) for i, m in enumerate(messages)), " ")


def _merge(messages: Iterable[tuple[object, str]], joint: str) -> Dialogue:
    # Half an emoji, which exports of chat logs can hold, can't be encoded.
    cleaned = ((who, text.encode(errors="ignore").decode().strip()) for who, text in messages)
    runs = groupby((message for message in cleaned if message[1]), lambda message: message[0])
    return [joint.join(text for _, text in run) for _, run in runs]


def _table(name: str, rows: list[Row]) -> Iterator[Dialogue]:
    """Two columns, or more under a header that names the prompt's and the reply's."""
    for index, row in enumerate(rows[:10]):
        headers = [cell.lower() for cell in row.cells]
        columns = [
            next((i for i, header in enumerate(headers) if header in known), -1)
            for known in (_PROMPT_HEADERS, _REPLY_HEADERS)
        ]
        if -1 not in columns:
            body, width = [r for r in rows[index:] if r.cells != row.cells], len(headers)
            break
    else:
        # Rows of one cell above the first pair are a title.
        filled = ([i for i, cell in enumerate(row.cells) if cell] for row in rows)
        first, columns = next(((i, c[:2]) for i, c in enumerate(filled) if c[1:]), (0, [0, 1]))
        body, width = rows[first:], columns[1] + 1
    for number, cells in body:
        pair = [cells[column] for column in columns if column < len(cells) and cells[column]]
        if len(pair) < 2 or len(cells) > width:
            raise ModelError(
                f"{name}:{number}: each row needs one prompt and one reply, with quotes round a "
                "cell that holds the separator. With more columns, head two `prompt` and `reply`."
            )
        yield pair
