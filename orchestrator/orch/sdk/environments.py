"""The names in `orch_common.environments` that users of `orch` need."""

from orch_common.environments.contract import (
    Action,
    CallableEnvironmentAdapter,
    EnvironmentAdapter,
    Scenario,
    State,
    StepOutcome,
)
from orch_common.environments.gymnasium import GymnasiumEnvironmentAdapter
from orch_common.environments.gymnasium_sim import GymnasiumSim
from orch_common.environments.mjcf_sim import MjcfSim
from orch_common.environments.mujoco import MuJoCoEnvironmentAdapter

__all__ = [
    "Action",
    "CallableEnvironmentAdapter",
    "EnvironmentAdapter",
    "GymnasiumEnvironmentAdapter",
    "GymnasiumSim",
    "MjcfSim",
    "MuJoCoEnvironmentAdapter",
    "Scenario",
    "State",
    "StepOutcome",
]
