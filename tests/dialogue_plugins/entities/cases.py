from datetime import datetime
from zoneinfo import ZoneInfo

from hypothesis import settings

MONDAY = datetime(2027, 1, 4, 9, tzinfo=ZoneInfo("Asia/Tokyo"))

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=150)


def cases(table):
    """From `{value: "one way|another"}`, each text with its value."""
    return [(text, value) for value, texts in table.items() for text in texts.split("|")]
