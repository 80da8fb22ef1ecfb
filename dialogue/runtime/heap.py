"""Giving memory back after loading or dropping models."""

import asyncio
import ctypes
import gc
import resource


def collect() -> None:
    """Free replaced plugins now. Their cycles would wait for a full collection, which is rare."""
    was_frozen = gc.get_freeze_count()
    gc.unfreeze()
    gc.collect()
    if was_frozen:
        gc.freeze()
    trim()


def trim() -> None:
    """glibc otherwise keeps what was freed."""
    if malloc_trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        malloc_trim(0)


async def trim_after_growth() -> None:
    """A model that is loaded on first use leaves as much again behind, freed but not returned."""
    trimmed_at = 0
    while True:
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        if peak > trimmed_at * 1.02:
            trimmed_at = peak
            trim()
        await asyncio.sleep(1)
