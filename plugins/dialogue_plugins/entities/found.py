"""What every finder returns."""

from typing import NamedTuple

from pydantic import JsonValue


class Found(NamedTuple):
    kind: str
    start: int
    end: int
    options: tuple[JsonValue, ...]
    """What it may mean, likeliest first. Empty if it is vague or impossible, as 2月30日 is."""

    def overlaps(self, start: int, end: int) -> bool:
        return self.start < end and start < self.end
