"""Limiting how many messages each caller may send in a second."""

import time
from collections import Counter

from dialogue.messages import Refusal


class Rate:
    """Counts one second at a time, so that it keeps nothing about callers who have left."""

    def __init__(self) -> None:
        self._since = 0.0
        self._counts = Counter[str]()

    def spend(self, caller: str, limit: int) -> None:
        if time.monotonic() - self._since >= 1:
            self._since, self._counts = time.monotonic(), Counter()
        self._counts[caller] += 1
        if self._counts[caller] > limit:
            raise Refusal("rate_limited", f"A key or address may send {limit} messages a second.")
