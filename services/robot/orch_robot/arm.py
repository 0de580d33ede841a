"""The only way to the driver: every command is clamped, and a stop is latched."""

import threading
from collections.abc import Mapping, Sequence

import numpy as np

from orch_common.errors import BadInputError, unknown_name
from orch_common.values import Vector, as_vector
from orch_robot.config import Limit
from orch_robot.driver import Driver, Reading


class Arm:
    def __init__(self, driver: Driver, limits: Mapping[str, Limit]) -> None:
        self._driver = driver
        self.names = list(driver.names)
        for name in limits.keys() - self.names:
            raise unknown_name("joint", name, self.names)
        if unlimited := [name for name in self.names if name not in limits]:
            raise BadInputError(f"The robot file gives no limits for {', '.join(unlimited)}.")
        self.low, self.high, self.step, self._home = (
            np.array([getattr(limits[name], part) for name in self.names])
            for part in ("low", "high", "step", "home")
        )
        self._lock = threading.RLock()
        # Why it is stopped. Only `release` clears it.
        self.stopped: str | None = None
        self.read()

    def read(self) -> Reading:
        with self._lock:
            reading = self._driver.read()
            self._position = np.array(reading.position, np.float64)
        return reading

    def move(self, wanted: Vector) -> Vector | None:
        """Sends the nearest allowed target and returns it, or None if the arm is stopped."""
        wanted = as_vector(wanted, len(self.names), "action")
        with self._lock:
            low = np.maximum(self.low, self._position - self.step)
            high = np.minimum(self.high, self._position + self.step)
            # Also true of a reading that is not a number.
            if (outside := np.flatnonzero(~(low <= high))).size:
                name, position = self.names[outside[0]], self._position[outside[0]]
                self.stop(f"{name} is at {position:g}, outside its limits")
            if self.stopped:
                return None
            target: Vector = np.clip(wanted, low, high)
            self._driver.send(target.copy())
            return target

    def stop(self, reason: str) -> None:
        # Latched before the lock is taken, so that a command that is waiting for it is refused.
        self.stopped = self.stopped or reason
        self.hold()

    def hold(self) -> None:
        with self._lock:
            self._driver.stop()

    def release(self) -> None:
        self.stopped = None

    def way_home(self) -> Sequence[Vector]:
        with self._lock:
            return self._driver.way_home(self._home.copy())

    def close(self) -> None:
        try:
            self.stop("the server is shutting down")
        finally:
            with self._lock:
                self._driver.close()
