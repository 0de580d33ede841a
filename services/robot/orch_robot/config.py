"""The robot file: which robot, its limits, and its tasks."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from orch_common.settings import Settings

Positive = Annotated[float, Field(gt=0)]


class Limit(Settings):
    """For one commanded position (a joint, or an axis of the workspace), in the driver's units."""

    low: float
    high: float
    step: Positive  # the farthest that a command may be from the measured position
    home: float

    @model_validator(mode="after")
    def _home_is_inside(self) -> Self:
        if not self.low <= self.home <= self.high:
            raise ValueError("home must lie between low and high.")
        return self


class Task(Settings):
    instruction: str
    setup: str = ""  # what the operator is told to arrange


class RobotConfig(Settings):
    # One of the two: the fields of a LeRobot robot's config, or `object` and its arguments.
    lerobot: dict[str, Any] | None = None
    driver: dict[str, Any] | None = None
    limits: Annotated[dict[str, Limit], Field(min_length=1)]
    tasks: Annotated[list[Task], Field(min_length=1)]

    action: Literal["joint_position", "hand_pose"] = "joint_position"
    suite: str = "robot"
    episodes: Annotated[int, Field(ge=1)] = 10
    max_steps: Annotated[int, Field(ge=1)] = 600
    control_hz: Annotated[float, Field(gt=0, le=1000)] = 20.0
    # Actions are dropped if the observation that they answer is older than this.
    max_action_age_s: Positive = 0.5
    # The robot is stopped when the orchestrator has been silent for this long.
    heartbeat_s: Annotated[float, Field(ge=0.02, le=10)] = 0.12

    @model_validator(mode="after")
    def _names_one_robot(self) -> Self:
        if (self.lerobot is None) == (self.driver is None):
            raise ValueError("Describe the robot under either `lerobot` or `driver`.")
        return self
