"""The Python behind the rules in flows/. What an action returns is `result` in its reply."""

import unicodedata

from dialogue_plugins.flows import Call

TO_HIRAGANA = {code: code - 0x60 for code in range(ord("ァ"), ord("ヶ") + 1)}


def add_items(call: Call) -> list[str]:
    """Adds what isn't on the list yet, and returns that."""
    kept = call.state.setdefault("list", [])
    before = len(kept)
    for item in call.slots["item"]:
        if plain(item) not in map(plain, kept):
            kept.append(item)
    return list(kept[before:])


def remove_items(call: Call) -> list[str]:
    """Removes what was named, and returns those that were there."""
    named = {plain(item) for item in call.slots["item"]}
    kept = call.state.get("list", [])
    removed = [item for item in kept if plain(item) in named]
    call.state["list"] = [item for item in kept if item not in removed]
    return removed


def plain(item: str) -> str:
    """The same for "Eggs" and "egg", and for ネギ and ねぎ."""
    return unicodedata.normalize("NFKC", item).casefold().translate(TO_HIRAGANA).removesuffix("s")


def cancel_timers(call: Call) -> int:
    """Cancels the timers of the length that was named, or else all of them, and counts them."""
    length = call.slots.get("duration")
    names = [t.name for t in call.turn.timers if length in (None, t.event.data.get("duration"))]
    for name in names:
        call.cancel_timer(name)
    return len(names)


def record_booking(call: Call) -> bool:
    """Keeps the booking in the session, and returns whether it replaces an earlier one."""
    replaces = "booking" in call.state
    call.state["booking"] = {key: call.slots[key] for key in ("people", "date", "time", "name")}
    return replaces


def last_reply(call: Call) -> str | None:
    return call.turn.history[-1].bot if call.turn.history else None
