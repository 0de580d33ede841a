"""A fixed control rate on the wall clock."""

import math
import time


class Clock:
    def __init__(self, hz: float) -> None:
        self._period_s = 1 / hz
        self.began = time.monotonic()
        self._tick = 0

    def wait(self) -> int:
        """Sleep until the next tick. Returns how many were missed; those are never made up for."""
        upcoming = math.floor((time.monotonic() - self.began) / self._period_s) + 1
        missed, self._tick = max(upcoming - self._tick - 1, 0), max(upcoming, self._tick + 1)
        time.sleep(max(self.began + self._tick * self._period_s - time.monotonic(), 0))
        return missed
