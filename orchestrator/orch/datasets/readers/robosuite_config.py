"""What a robosuite environment's settings say about its actions."""

import pydantic

from orch.datasets.episode import Channels
from orch_common import panda

_ROBOSUITE = 1  # robomimic's number for this kind of environment
_ARM_WIDTH = 6


class Controller(pydantic.BaseModel):
    type: str = "OSC_POSE"
    control_delta: bool = True
    # robosuite 1.5 has these two instead.
    input_type: str = "delta"
    body_parts: dict[str, "Controller"] = {}
    # Metres, then radians, at an action of 1.
    output_max: list[float] | float | None = None


class Environment(pydantic.BaseModel):
    robots: list[str] | str = []
    controller_configs: Controller | list[Controller] | None = None
    control_freq: pydantic.PositiveFloat | None = None
    reward_shaping: bool | None = None

    @property
    def robot_names(self) -> list[str]:
        return [self.robots] if isinstance(self.robots, str) else self.robots

    @property
    def is_composite(self) -> bool:
        return any(each.body_parts for each in self._controllers)

    @property
    def controller(self) -> Controller | None:
        """The first arm's. robosuite's default differs by version, so none is assumed."""
        return next((each.body_parts.get("right", each) for each in self._controllers), None)

    @property
    def _controllers(self) -> list[Controller]:
        given = self.controller_configs or []
        return given if isinstance(given, list) else [given]


class EnvArgs(pydantic.BaseModel):
    env_name: str | None = None
    type: int = _ROBOSUITE
    env_kwargs: Environment = Environment()

    @property
    def is_robosuite(self) -> bool:
        return self.type == _ROBOSUITE and self.env_name is not None

    def action_channels(self, width: int) -> Channels:
        """Only for hand control of whole arms. Anything else stays unnamed."""
        controller, robots = self.env_kwargs.controller, self.env_kwargs.robot_names
        if controller is None or not self.is_robosuite:
            return Channels()
        arms = len(robots) + robots.count("Baxter") or max(width // _ARM_WIDTH, 1)
        each, rest = divmod(width, arms)
        if controller.type != "OSC_POSE" or rest or each not in (_ARM_WIDTH, _ARM_WIDTH + 1):
            return Channels()
        if "Baxter" in robots and self.env_kwargs.is_composite:  # both arms, then both grippers
            return Channels()
        delta = controller.control_delta and controller.input_type == "delta"
        names = panda.ACTION.names[:] if delta else [*panda.STATE.names[:_ARM_WIDTH], "gripper"]
        units = ["normalised"] * 7 if delta else ["m"] * 3 + ["rad"] * 3 + ["normalised"]
        return Channels(
            [name for arm in range(arms) for name in of_arm(names[:each], arm, arms)],
            units[:each] * arms,
            "axis_angle",
            "hand_delta" if delta else "hand_pose",
            dict.fromkeys(range(_ARM_WIDTH, width, each), True) if each > _ARM_WIDTH else {},
        )


# For copies of LIBERO's files that have lost their settings.
LIBERO = EnvArgs(
    env_name="LIBERO",
    env_kwargs=Environment(
        robots="Panda", controller_configs=Controller(), control_freq=panda.CONTROL_HZ
    ),
)


def of_arm(names: list[str], arm: int, arms: int) -> list[str]:
    return names if arms == 1 else [f"robot{arm}_{name}" for name in names]


def hand_channels(fingers_by_arm: list[int]) -> Channels:
    """Of a state that holds each arm's hand position, axis-angle and finger joints."""
    names, units = [], []
    for arm, count in enumerate(fingers_by_arm):
        sliding = count == 2  # other grippers' joints may turn instead
        fingers = panda.STATE.names[-2:] if sliding else [f"finger_{n}" for n in range(count)]
        names += of_arm([*panda.STATE.names[:_ARM_WIDTH], *fingers], arm, len(fingers_by_arm))
        units += ["m"] * 3 + ["rad"] * 3 + ["m" if sliding else "m or rad"] * count
    return Channels(names, units, "axis_angle")
