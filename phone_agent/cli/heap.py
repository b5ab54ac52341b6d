"""Tunes how the process frees memory. Only the command does, since the choice is the process's.

Left alone, glibc keeps a heap for each thread, and once it has freed one frame of 10 MB it serves
all later ones from those heaps. They then hold 130 MB of gaps.
"""

import ctypes
import sys
import threading
import time

_TRIM_THRESHOLD, _MMAP_THRESHOLD, _ARENA_MAX = -1, -3, -8  # from <malloc.h>
_BETWEEN_TRIMS = 1  # second


def keep_heap_small() -> None:
    """Have glibc give a freed frame back at once, and the gaps between smaller things soon."""
    if sys.platform == "linux" and hasattr(libc := ctypes.CDLL(None), "malloc_trim"):
        libc.mallopt(_ARENA_MAX, 1)
        libc.mallopt(_MMAP_THRESHOLD, 1_200_000)  # just over a sketch, of which there are many
        libc.mallopt(_TRIM_THRESHOLD, 8_000_000)
        threading.Thread(target=_trim, args=[libc], name="phone-agent-heap", daemon=True).start()


def _trim(libc: ctypes.CDLL) -> None:
    while True:
        time.sleep(_BETWEEN_TRIMS)
        libc.malloc_trim(0)
