"""What the server needs of a robot."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from orch_common.errors import BadInputError
from orch_common.interfaces import Closeable
from orch_common.loading import load_object
from orch_common.values import Pixels, Vector
from orch_robot.config import RobotConfig


@dataclass(frozen=True)
class Reading:
    position: Vector
    images: Mapping[str, Pixels] = field(default_factory=dict)  # upright RGB


class Driver(Closeable, ABC):
    """A position-controlled robot. Calls never overlap, and each must return within a few ms."""

    names: Sequence[str]  # one for each element of a position

    @abstractmethod
    def read(self) -> Reading: ...

    @abstractmethod
    def send(self, target: Vector) -> None:
        """Move towards `target` and stay there. It is always within the limits."""

    @abstractmethod
    def stop(self) -> None:
        """Hold the present position."""

    def way_home(self, home: Vector) -> Sequence[Vector]:
        """The positions to pass through. The server moves between them, within the limits."""
        return [home]


def open_driver(config: RobotConfig, folder: Path, ask: Callable[[str], object]) -> Driver:
    """`ask` waits for the operator."""
    if config.lerobot is not None:
        from orch_robot.lerobot_driver import LeRobotDriver

        return LeRobotDriver(config.lerobot, folder, ask)
    arguments = dict(config.driver or {})
    reference = str(arguments.pop("object", ""))
    driver = load_object(reference, folder)(**arguments)
    if not isinstance(driver, Driver):
        raise BadInputError(f"{reference} is not an orch_robot.driver.Driver.")
    return driver
