"""A check that runs beside the control loop."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def watching(check: Callable[[], bool], pause_s: float = 0.0) -> Iterator[None]:
    """Calls `check` again and again in a thread, until it returns False or the block ends."""
    over = threading.Event()

    def watch() -> None:
        while not over.wait(pause_s) and check():
            pass

    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    try:
        yield
    finally:
        over.set()
        watcher.join()
