"""Has the C library give a freed frame back to the system.

Left alone, glibc keeps a heap for each thread, and once it has freed one frame of 10 MB it serves
all later ones from those heaps. They then hold 130 MB of gaps. Only the command changes this,
since the choice is the whole process's.
"""

import ctypes
import sys

_TRIM_THRESHOLD, _MMAP_THRESHOLD, _ARENA_MAX = -1, -3, -8  # from <malloc.h>


def keep_heap_small() -> None:
    if sys.platform == "linux" and (mallopt := getattr(ctypes.CDLL(None), "mallopt", None)):
        mallopt(_ARENA_MAX, 1)
        mallopt(_MMAP_THRESHOLD, 4_000_000)
        mallopt(_TRIM_THRESHOLD, 16_000_000)
