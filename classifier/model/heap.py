"""Tuning Python's collector and glibc's allocator. Where the C library is another, its part does nothing."""

import ctypes
import gc
from contextlib import suppress

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3
_REUSED_BYTES = 16 * 1024 * 1024


def tune_for_batches(young_objects: int) -> None:
    """For a command that is loaded, and will now make and free one batch after another.

    `young_objects` is more than a batch makes. At Python's 700, collections walk every batch and free nothing.
    """
    gc.freeze()  # The rubric and the modules stay for good, so no collection need walk them.
    gc.set_threshold(young_objects)
    # Otherwise each batch's buffers go back to the system, and the next pays for their pages again.
    _call_glibc("mallopt", _M_MMAP_THRESHOLD, _REUSED_BYTES)
    _call_glibc("mallopt", _M_TRIM_THRESHOLD, 2 * _REUSED_BYTES)


def return_free_memory() -> None:
    """Before a very large allocation, which cannot use the pieces that earlier ones left free."""
    _call_glibc("malloc_trim", 0)


def _call_glibc(function: str, *arguments: int) -> None:
    with suppress(AttributeError, OSError, TypeError):
        getattr(ctypes.CDLL(None), function)(*arguments)
