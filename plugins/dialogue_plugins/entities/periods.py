"""The parts of the day."""

from enum import IntEnum, auto


class Period(IntEnum):
    AM = auto()
    PM = auto()
    MORNING = auto()
    MIDDAY = auto()
    EVENING = auto()
    NIGHT = auto()
