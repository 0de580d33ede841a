"""Gives freed memory back to the system."""

import ctypes


def return_free_memory() -> None:
    """glibc keeps what loading has freed unless it is asked. Only glibc has this call."""
    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        trim(0)
