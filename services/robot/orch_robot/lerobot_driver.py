"""Any of LeRobot's `Robot` classes that is commanded by position."""

import dataclasses
import importlib
import pkgutil
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import draccus
import lerobot.cameras
import lerobot.robots
import numpy as np
from lerobot.robots import RobotConfig, make_robot_from_config
from lerobot.utils.import_utils import register_third_party_plugins

from orch_common.errors import BadInputError, SetupError, describe_error, unknown_name
from orch_common.loading import is_reference, load_object
from orch_common.values import Vector
from orch_robot.driver import Driver, Reading

_POSITION = ".pos"
_LET_GO = "disable_torque_on_disconnect"


class LeRobotDriver(Driver):
    """`settings` has `type`, a LeRobot name or the `module:Class` of a Robot, and its fields."""

    def __init__(
        self, settings: Mapping[str, Any], folder: Path, ask: Callable[[str], object]
    ) -> None:
        self._robot = _make_robot(dict(settings), folder)
        self._keys = list(self._robot.action_features)
        if others := [key for key in self._keys if not key.endswith(_POSITION)]:
            raise BadInputError(
                f"{', '.join(others)} of this robot are not positions, so limits cannot bound them."
            )
        self.names = [key.removesuffix(_POSITION) for key in self._keys]
        self._cameras = [
            name
            for name, shape in self._robot.observation_features.items()
            if isinstance(shape, tuple) and shape[2:] == (3,)
        ]
        ask("Connecting may switch the motors off. Rest or support the arm, then press Enter.")
        try:
            self._robot.connect()
        except OSError as error:
            raise SetupError(f"Cannot connect to the robot: {error}") from error

    def read(self) -> Reading:
        seen = self._robot.get_observation()
        position = np.array([seen[key] for key in self._keys], np.float64)
        return Reading(position, {name: seen[name] for name in self._cameras})

    def send(self, target: Vector) -> None:
        self._robot.send_action(dict(zip(self._keys, target.tolist(), strict=True)))

    def stop(self) -> None:
        if self._robot.supports_command_hold:
            self._robot.hold()
        else:
            self.send(self.read().position)

    def close(self) -> None:
        self._robot.disconnect()


def _make_robot(settings: dict[str, Any], folder: Path) -> Any:
    kind = str(settings.pop("type", ""))
    _register_configs()
    if is_reference(kind):
        robot_class = load_object(kind, folder)
        return robot_class(_decode(robot_class.config_class, settings))
    if kind not in (known := RobotConfig.get_known_choices()):
        raise unknown_name("LeRobot robot type", kind, known)
    return make_robot_from_config(_decode(known[kind], settings))


def _decode(config_class: Any, settings: dict[str, Any]) -> Any:
    fields = [field.name for field in dataclasses.fields(config_class)]
    for key in settings.keys() - fields:
        raise unknown_name("LeRobot setting", key, fields)
    try:
        config = draccus.decode(config_class, settings)
    except (draccus.utils.DraccusException, ValueError) as error:
        raise BadInputError(f"Under `lerobot`: {describe_error(error)}") from error
    _keep_torque(config, settings)
    return config


def _keep_torque(config: Any, given: Mapping[str, Any]) -> None:
    """LeRobot's default lets an arm fall when the server exits, wherever it then is."""
    if hasattr(config, _LET_GO) and _LET_GO not in given:
        setattr(config, _LET_GO, False)
    for name, part in vars(config).items():
        if dataclasses.is_dataclass(part):  # such as each arm of a pair
            _keep_torque(part, given.get(name, {}))


def _register_configs() -> None:
    """LeRobot knows a robot's or camera's name only once its package has been imported."""
    register_third_party_plugins()
    for package in (lerobot.robots, lerobot.cameras):
        for module in pkgutil.iter_modules(package.__path__, f"{package.__name__}."):
            with suppress(ImportError):  # its maker's SDK is not installed
                importlib.import_module(module.name)
