"""A plain MuJoCo model, behind `reset(scenario)` and `step(action, scenario)`."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self, TypeVar

import numpy as np

from orch_common.environments.contract import Action, Scenario, State, StepOutcome
from orch_common.errors import BadInputError, FaultError, SetupError
from orch_common.values import as_vector, jsonable

Model = Any  # mujoco.MjModel
Data = Any  # mujoco.MjData
Result = TypeVar("Result")
# Its last argument counts the physics steps so far.
StepHook = Callable[[Model, Data, Scenario, int], Result]

_VECTORS = ("qpos", "qvel", "ctrl")


def library() -> Any:
    try:
        import mujoco
    except ImportError as error:
        raise SetupError(f"This needs MuJoCo: pip install mujoco ({error})") from None
    return mujoco


def default_reset_from_scenario(scenario: Scenario, model: Model, data: Data) -> None:
    given = scenario.initial_state
    library().mj_resetData(model, data)
    for name in _VECTORS:
        if name in given:
            target = getattr(data, name)
            target[:] = as_vector(np.ravel(given[name]), len(target), f"scenario's {name}")
    data.time = given.get("time", 0.0)


def default_observation_from_data(model: Model, data: Data, scenario: Scenario) -> State:
    return {name: getattr(data, name).copy() for name in _VECTORS} | {"time": data.time}


def default_action_to_ctrl(action: Action, model: Model, data: Data, scenario: Scenario) -> None:
    control: Any = action.get("ctrl") if isinstance(action, Mapping) else action
    data.ctrl[:] = as_vector(np.atleast_1d(control), model.nu, "action")


def default_outcome_from_step(
    model: Model, data: Data, scenario: Scenario, step_index: int
) -> tuple[str, str, bool]:
    return "progress", "", False


def default_metrics_from_step(
    model: Model, data: Data, scenario: Scenario, step_index: int
) -> dict[str, float]:
    norms = {f"{name}_norm": float(np.linalg.norm(getattr(data, name))) for name in _VECTORS}
    return {"time": data.time, **norms}


def default_events_from_step(
    model: Model, data: Data, scenario: Scenario, step_index: int
) -> list[str]:
    return []


def default_info_from_step(
    model: Model, data: Data, scenario: Scenario, step_index: int
) -> dict[str, Any]:
    sizes = {f"model_{size}": getattr(model, size) for size in ("nq", "nv", "nu")}
    return sizes | {"step_index": step_index, "time": data.time}


@dataclass
class MuJoCoEnvironmentAdapter:
    model: Model
    data: Data = None
    name: str = "mujoco_env"
    substeps: int = 1  # physics steps for each action
    observation_from_data: Callable[[Model, Data, Scenario], State] = default_observation_from_data
    action_to_ctrl: Callable[[Action, Model, Data, Scenario], None] = default_action_to_ctrl
    outcome_from_step: StepHook[tuple[str, str, bool]] = default_outcome_from_step
    metrics_from_step: StepHook[dict[str, float]] = default_metrics_from_step
    events_from_step: StepHook[list[str]] = default_events_from_step
    info_from_step: StepHook[dict[str, Any]] = default_info_from_step
    reset_from_scenario: Callable[[Scenario, Model, Data], None] = default_reset_from_scenario
    # Give policies lists in place of arrays.
    coerce_observations: bool = False

    def __post_init__(self) -> None:
        if self.substeps < 1:
            raise BadInputError(f"substeps must be 1 or more, not {self.substeps}.")
        self._mujoco, self._physics_steps = library(), 0
        if self.data is None:
            self.data = self._mujoco.MjData(self.model)

    @classmethod
    def from_xml_path(cls, xml_path: str | Path, **options: Any) -> Self:
        return cls(compiled(library().MjModel.from_xml_path, str(xml_path)), **options)

    @classmethod
    def from_xml_string(cls, xml_string: str, **options: Any) -> Self:
        return cls(compiled(library().MjModel.from_xml_string, xml_string), **options)

    def reset(self, scenario: Scenario) -> State:
        self._physics_steps = 0
        self.reset_from_scenario(scenario, self.model, self.data)
        return self._state(scenario)

    def step(self, action: Action, scenario: Scenario) -> StepOutcome:
        self.action_to_ctrl(action, self.model, self.data, scenario)
        # MuJoCo's own reset leaves a count at 1, so an earlier blow-up would hide the next.
        for warning in self._blow_ups():
            warning.number = 0
        self._mujoco.mj_step(self.model, self.data, self.substeps)
        self._physics_steps += self.substeps
        if any(warning.number for warning in self._blow_ups()):
            raise FaultError("The simulation became unstable, and MuJoCo reset it.")
        state = self._state(scenario)
        now = (self.model, self.data, scenario, self._physics_steps)
        return StepOutcome(
            state,
            *self.outcome_from_step(*now),
            metrics=self.metrics_from_step(*now),
            events=self.events_from_step(*now),
            info={"mujoco": self.info_from_step(*now)},
        )

    def _state(self, scenario: Scenario) -> State:
        # mj_step leaves positions and sensors as they were before its last step.
        self._mujoco.mj_forward(self.model, self.data)
        state = self.observation_from_data(self.model, self.data, scenario)
        return dict(jsonable(state)) if self.coerce_observations else state

    def _blow_ups(self) -> list[Any]:
        kinds = self._mujoco.mjtWarning
        fatal = (kinds.mjWARN_BADQPOS, kinds.mjWARN_BADQVEL, kinds.mjWARN_BADQACC)
        return [self.data.warning[kind] for kind in fatal]


def compiled(load: Callable[[str], Model], source: str) -> Model:
    try:
        return load(source)
    except ValueError as error:
        raise BadInputError(f"MuJoCo cannot load {source:.200}: {error}") from None
