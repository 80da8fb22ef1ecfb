"""Masks payment card numbers in every reply."""

import re

from pydantic import Field

from dialogue import Response, Settings, hook

_DIGITS = re.compile(r"(?<!\d)\d(?:[ -]?\d){12,18}(?!\d)")


class RedactSettings(Settings):
    keep: int = Field(default=4, ge=0, le=4)
    """How many of the last digits stay."""


class RedactPlugin:
    Settings = RedactSettings

    def __init__(self, settings: RedactSettings) -> None:
        self.settings = settings

    @hook
    async def revise(self, response: Response) -> Response:
        response.text = _DIGITS.sub(self._masked, response.text)
        response.speech = response.speech and _DIGITS.sub(self._masked, response.speech)
        return response

    def _masked(self, match: re.Match[str]) -> str:
        digits = [int(digit) for digit in re.findall(r"\d", match[0])]
        luhn = sum(digits[::-2]) + sum(sum(divmod(2 * digit, 10)) for digit in digits[-2::-2])
        if luhn % 10:
            return match[0]
        return re.sub(r"\d", "•", match[0], count=len(digits) - self.settings.keep)
