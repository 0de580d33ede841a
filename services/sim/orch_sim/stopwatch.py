"""Adds up the time spent inside `with` blocks."""

import time


class Stopwatch:
    seconds = 0.0

    def __enter__(self) -> None:
        self._since = time.perf_counter()

    def __exit__(self, *error: object) -> None:
        self.seconds += time.perf_counter() - self._since
