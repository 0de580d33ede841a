"""Has the C library keep the memory that it is given back."""

import ctypes
import platform

# From glibc's malloc.h.
_TRIM_THRESHOLD, _MMAP_MAX, _ARENA_MAX = -1, -4, -8


def keep_freed_memory() -> None:
    """Call it before any thread starts.

    Each layer of the encoder takes and frees tens of megabytes. glibc hands those back to the
    kernel, and faulting them in again is a third of the encoder's time.
    """
    if platform.libc_ver()[0] == "glibc":
        for setting, value in ((_ARENA_MAX, 1), (_MMAP_MAX, 0), (_TRIM_THRESHOLD, 2**31 - 1)):
            ctypes.CDLL(None).mallopt(setting, value)
