"""A column that says which rows of a sheet are published, in the words that offices use."""

import re
import unicodedata
from collections.abc import Sequence

_PUBLISHED = (
    "published publish public live active enabled approved final visible "
    "公開 公開中 公開済 公開済み 掲載 掲載中 掲載済 掲載済み 有効 表示 承認済 承認済み 確定"
)
_UNPUBLISHED = (
    "draft unpublished private inactive disabled archived hidden deleted retired obsolete "
    "pending inprogress inreview 作成中 確認中 "
    "下書き 草稿 非公開 未公開 非掲載 無効 非表示 未承認 削除 削除済 削除済み 廃止"
)
_STATES = dict.fromkeys(_PUBLISHED.split(), True) | dict.fromkeys(_UNPUBLISHED.split(), False)
_YES = (
    "yes y true 1 1.0 on ok done ready complete completed ✓ ✔ ☑ ✅ ○ 〇 ◯ ● ◎ "
    "はい 可 する 済 済み 確認済 確認済み 完了 完成"
)
_NO = "no n false 0 0.0 off ng × ✕ ☐ いいえ 否 不可 未 しない"
_TICKS = dict.fromkeys(_YES.split(), True) | dict.fromkeys(_NO.split(), False)
_AROUND_A_STATE = re.compile("^is|(flag|フラグ|区分|設定|可否|有無|[?])$")


def is_status(header: str, cells: Sequence[str], *, headed_so: bool) -> bool:
    """Whether the column, by its filled cells, is one. `headed_so` is for "Status" and its like."""
    words = list(map(_word, cells))
    if headed_so or _state_named(header) is not None:
        return not words or any(word in _STATES or word in _TICKS for word in words)
    return sum(word in _STATES for word in words) > len(words) / 2


def published(header: str, cells: Sequence[str]) -> list[bool]:
    """For each cell. One with an unknown word, such as "Ask legal", holds its row back."""
    words = list(map(_word, cells))
    ticked = _state_named(header) is not False  # Under "Draft", a tick holds a row back.
    meanings = _STATES | {word: tick == ticked for word, tick in _TICKS.items()}
    # Where the published rows are ticked, an empty cell is one that isn't.
    meanings[""] = not (ticked and any(map(_TICKS.get, words)))
    return [meanings.get(word, False) for word in words]


def _state_named(header: str) -> bool | None:
    return _STATES.get(_AROUND_A_STATE.sub("", _word(header)))


def _word(cell: str) -> str:
    return re.sub(r"[\s_\ufe0f-]", "", unicodedata.normalize("NFKC", cell).lower()).rstrip(".。")
