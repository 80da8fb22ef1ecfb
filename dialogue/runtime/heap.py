"""Giving memory back after loading or dropping models."""

import ctypes
import gc


def collect() -> None:
    """Free a replaced plugins now. Its cycles would wait for a full collection, which is rare."""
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
