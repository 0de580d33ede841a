"""A plain MuJoCo XML world as a simulator for sweeps."""

import contextlib
import hashlib
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from orch_common.environments.contract import Scenario, State, StepOutcome
from orch_common.environments.episode import EnvironmentEpisode
from orch_common.environments.mjcf_cameras import SIDE, Cameras, OpenGl, camera_ids
from orch_common.environments.mujoco import (
    Data,
    Model,
    MuJoCoEnvironmentAdapter,
    compiled,
    default_metrics_from_step,
    library,
)
from orch_common.errors import BadInputError, unknown_name
from orch_common.interfaces import Sim, SimEpisode
from orch_common.records import Observation, Snapshot
from orch_common.v1 import common_pb2, sim_pb2
from orch_common.values import Image, Vector

_EPISODES, _MAX_STEPS = 50, 500


class MjcfSim(Sim):
    """The state is qpos, then qvel, and the action is ctrl.

    Starts are the model's keyframes, with each joint moved by up to `noise` (metres or radians).
    An episode succeeds when the two sites or bodies of `goal` come within `tolerance` metres.
    """

    def __init__(
        self,
        xml: Path,
        goal: tuple[str, ...] = (),
        tolerance: float = 0.05,
        noise: float = 0.0,
        substeps: int = 1,
        instruction: str = "",
        open_gl: OpenGl | None = None,
    ) -> None:
        if len(goal) not in (0, 2):
            raise BadInputError("The option 'goal' names two sites or bodies, as in hand,target.")
        if not (tolerance > 0 and noise >= 0 and substeps >= 1):
            raise BadInputError("tolerance and substeps must be above 0, and noise not below it.")
        self._mujoco, self._open_gl = library(), open_gl
        self._model = compiled(self._mujoco.MjModel.from_xml_path, str(xml))
        self._goal = [_point(self._model, name) for name in goal]
        self._tolerance, self._noise, self._substeps = tolerance, noise, substeps
        options = {"goal": goal, "tolerance": tolerance, "noise": noise, "substeps": substeps}
        self._description = self._describe(Path(xml).stem, instruction, options)

    def describe(self) -> sim_pb2.SimDescription:
        return self._description

    def reset(self, reset: sim_pb2.Reset) -> SimEpisode:
        suite = self._description.suites[0]
        if (reset.suite, reset.task_id) != (suite.name, 0):
            raise unknown_name("task", f"{reset.suite} {reset.task_id}", [f"{suite.name} 0"])
        if reset.init_index >= (starts := suite.tasks[0].initial_states) > 0:
            raise BadInputError(f"{suite.name} has {starts} starts; the option 'noise' gives more.")
        adapter = MuJoCoEnvironmentAdapter(
            self._model,
            substeps=self._substeps,
            reset_from_scenario=self._place,
            outcome_from_step=self._outcome,
            metrics_from_step=self._metrics,
        )
        scenario = Scenario(suite.name, {"seed": reset.seed, "index": reset.init_index})
        cameras = Cameras(self._model, reset.cameras, self._open_gl)
        return _Episode(adapter, scenario, cameras, bool(self._goal))

    def render(
        self, reset: sim_pb2.Reset, states: Sequence[Vector]
    ) -> Iterator[Mapping[str, Image]]:
        data = self._mujoco.MjData(self._model)
        self._place(Scenario("past", {"seed": reset.seed, "index": reset.init_index}), None, data)
        with contextlib.closing(Cameras(self._model, reset.cameras, self._open_gl)) as cameras:
            for state in states:
                data.qpos[:] = state
                self._mujoco.mj_forward(self._model, data)
                yield cameras.draw(data)

    def _place(self, scenario: Scenario, _: Model, data: Data) -> None:
        model, given = self._model, scenario.initial_state
        self._mujoco.mj_resetData(model, data)
        if model.nkey:
            self._mujoco.mj_resetDataKeyframe(model, data, given["index"] % model.nkey)
        data.time = 0
        shift = np.random.default_rng([given["seed"], given["index"]]).uniform(-1, 1, model.nv)
        self._mujoco.mj_integratePos(model, data.qpos, shift, self._noise)

    def _distance(self, data: Data) -> float:
        one, other = (getattr(data, table)[index] for table, index in self._goal)
        return float(np.linalg.norm(one - other))

    def _outcome(self, model: Model, data: Data, *_: Any) -> tuple[str, str, bool]:
        reached = bool(self._goal) and self._distance(data) <= self._tolerance
        return "goal_reached" if reached else "progress", "", reached

    def _metrics(self, model: Model, data: Data, *rest: Any) -> dict[str, float]:
        distance = {"goal_distance": self._distance(data)} if self._goal else {}
        return default_metrics_from_step(model, data, *rest) | distance

    def _describe(
        self, name: str, instruction: str, options: Mapping[str, object]
    ) -> sim_pb2.SimDescription:
        model = self._model
        # The compiled model covers included files, meshes and textures.
        binary = np.empty(self._mujoco.mj_sizeModel(model), np.uint8)
        self._mujoco.mj_saveModel(model, None, binary)
        details = {key: str(value) for key, value in options.items()} | {
            "model": hashlib.sha256(binary.tobytes()).hexdigest()[:16],
            "mujoco": self._mujoco.__version__,
        }
        starts = 0 if self._noise else max(model.nkey, 1)
        task = sim_pb2.Task(name=name, instruction=instruction, initial_states=starts)
        state = [f"qpos_{n}" for n in range(model.nq)] + [f"qvel_{n}" for n in range(model.nv)]
        return sim_pb2.SimDescription(
            identity=common_pb2.Identity(name="mjcf", details=details),
            suites=[
                sim_pb2.Suite(name=name, tasks=[task], max_steps=_MAX_STEPS, episodes=_EPISODES)
            ],
            action=_action_spec(model),
            state=common_pb2.StateSpec(names=state),
            cameras=[
                common_pb2.Camera(name=each, height=SIDE, width=SIDE) for each in camera_ids(model)
            ],
            control_hz=1 / (model.opt.timestep * self._substeps),
            deterministic=True,
            any_camera_size=True,
            max_episodes=1,  # OpenGL contexts are tied to one thread
        )


class _Episode(EnvironmentEpisode):
    def __init__(
        self, adapter: MuJoCoEnvironmentAdapter, scenario: Scenario, cameras: Cameras, judged: bool
    ) -> None:
        self._data, self._cameras, self._judged = adapter.data, cameras, judged
        super().__init__(adapter, scenario)

    def _snapshot(self, state: State) -> Snapshot:
        observation = Observation(np.concatenate([state["qpos"], state["qvel"]]))
        return Snapshot(observation, state["time"], sim_state=state["qpos"])

    def _images(self) -> Mapping[str, Image]:
        return self._cameras.draw(self._data)

    def _succeeded(self, last: StepOutcome) -> bool | None:
        return last.terminal if self._judged else None

    def close(self) -> None:
        self._cameras.close()


def _point(model: Model, name: str) -> tuple[str, int]:
    """The table of MjData that holds its position, and its row there."""
    points = {model.body(n).name: ("xpos", n) for n in range(model.nbody)}
    points |= {model.site(n).name: ("site_xpos", n) for n in range(model.nsite)}
    if name not in points:
        raise unknown_name("site or body", name, filter(None, points))
    return points[name]


def _action_spec(model: Model) -> common_pb2.ActionSpec:
    if not model.nu:
        raise BadInputError("The model has no actuators, so a policy cannot act in it.")
    low, high = (
        model.actuator_ctrlrange.T.tolist() if model.actuator_ctrllimited.all() else ([], [])
    )
    return common_pb2.ActionSpec(
        kind=common_pb2.ACTION_KIND_VECTOR,
        names=[model.actuator(n).name or f"ctrl_{n}" for n in range(model.nu)],
        low=low,
        high=high,
    )
