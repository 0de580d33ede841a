"""A Gymnasium environment as a simulator for sweeps."""

import contextlib
import json
from collections.abc import Callable, Mapping
from importlib import metadata
from typing import Any

import numpy as np

from orch_common.environments.contract import Scenario, State, StepOutcome
from orch_common.environments.episode import EnvironmentEpisode
from orch_common.environments.gymnasium import GymnasiumEnvironmentAdapter, verdict
from orch_common.errors import BadInputError, SetupError, unknown_name
from orch_common.interfaces import Sim, SimEpisode
from orch_common.records import Observation, Snapshot
from orch_common.v1 import common_pb2, sim_pb2
from orch_common.values import Image, Value

CAMERA = "render"
_EPISODES = 50


class GymnasiumSim(Sim):
    """`env` is a registered id, or a function that makes one. Start k is `reset(seed=k)`.

    An episode succeeds if its return reaches `success_return`; without that, if its last `info`
    says so; without that, if its return reaches the environment's `reward_threshold`.
    """

    def __init__(
        self,
        env: str | Callable[..., Any],
        kwargs: Mapping[str, Any] | None = None,
        success_return: float | None = None,
        instruction: str = "",
    ) -> None:
        if not isinstance(kwargs, Mapping | None):
            raise BadInputError(f"The option 'kwargs' must be a JSON object, not {kwargs!r:.80}.")
        self._env, self._kwargs, self._success_return = env, dict(kwargs or {}), success_return
        with contextlib.closing(self._make()) as sample:
            self._description = self._describe(sample, instruction)

    def describe(self) -> sim_pb2.SimDescription:
        return self._description

    def reset(self, reset: sim_pb2.Reset) -> SimEpisode:
        suite, cameras = self._description.suites[0], self._description.cameras
        if (reset.suite, reset.task_id) != (suite.name, 0):
            raise unknown_name("task", f"{reset.suite} {reset.task_id}", [f"{suite.name} 0"])
        for camera in reset.cameras:
            if not cameras or camera.name != CAMERA:
                raise unknown_name("camera", camera.name, [each.name for each in cameras])
        # A new environment each time, so that no episode depends on those before it.
        env = self._make(bool(reset.cameras), reset.max_steps)
        scenario = Scenario(suite.name, {"seed": (reset.seed << 32) + reset.init_index})
        return _Episode(env, scenario, bool(reset.cameras), self._success_return)

    def _make(self, draws: bool = False, max_steps: int = 0) -> Any:
        try:
            import gymnasium
        except ImportError:
            raise SetupError("This needs Gymnasium: pip install gymnasium") from None
        kwargs = self._kwargs | ({"render_mode": "rgb_array"} if draws else {})
        if not isinstance(self._env, str):
            return self._env(**kwargs)
        try:
            return gymnasium.make(self._env, **{"max_episode_steps": max_steps or None} | kwargs)
        except (gymnasium.error.Error, ImportError, TypeError) as error:
            raise BadInputError(f"Cannot make the environment {self._env!r}: {error}") from error

    def _describe(self, env: Any, instruction: str) -> sim_pb2.SimDescription:
        name = env.spec.id if env.spec else type(env.unwrapped).__name__
        details = {
            "env": name,
            "kwargs": json.dumps(self._kwargs, sort_keys=True, default=repr),
            "success_return": str(self._success_return),
            "gymnasium": metadata.version("gymnasium"),
        }
        suite = sim_pb2.Suite(
            name=name,
            tasks=[sim_pb2.Task(name=name, instruction=instruction)],
            max_steps=env.spec and env.spec.max_episode_steps,
            episodes=_EPISODES,
        )
        draws = "rgb_array" in env.metadata.get("render_modes", ())
        return sim_pb2.SimDescription(
            identity=common_pb2.Identity(name="gymnasium", details=details),
            suites=[suite],
            action=_action_spec(env.action_space),
            cameras=[common_pb2.Camera(name=CAMERA)] * draws,
            control_hz=1 / getattr(env.unwrapped, "dt", np.inf),
            deterministic=bool(env.spec and not env.spec.nondeterministic),
            max_episodes=1,  # renderers are tied to one thread
        )


class _Episode(EnvironmentEpisode):
    def __init__(self, env: Any, scenario: Scenario, draws: bool, success_return: float | None):
        self._env, self._draws, self._success_return = env, draws, success_return
        adapter = GymnasiumEnvironmentAdapter(
            env,
            observation_to_state=lambda observation: {"observation": observation},
            action_from_decision=lambda action: _in_space(action, env.action_space),
        )
        super().__init__(adapter, scenario)

    def _snapshot(self, state: State) -> Snapshot:
        time = self._steps * float(getattr(self._env.unwrapped, "dt", 0))
        return Snapshot(Observation(state["observation"]), time)

    def _images(self) -> Mapping[str, Image]:
        return {CAMERA: Image.of(np.asarray(self._env.render()))} if self._draws else {}

    def _succeeded(self, last: StepOutcome) -> bool | None:
        assert last.info and last.metrics
        earned = last.metrics["episode_return"]
        if self._success_return is not None:
            return earned >= self._success_return
        return verdict(self._env, last.info["gymnasium"]["raw_info"], earned)

    def close(self) -> None:
        self._env.close()


def _action_spec(space: Any) -> common_pb2.ActionSpec:
    from gymnasium import spaces

    if not isinstance(space, spaces.Box):
        return common_pb2.ActionSpec(kind=common_pb2.ACTION_KIND_JSON)
    bounded = space.is_bounded()
    return common_pb2.ActionSpec(
        kind=common_pb2.ACTION_KIND_VECTOR,
        names=[f"action_{n}" for n in range(space.low.size)],
        low=space.low.ravel().tolist() if bounded else None,
        high=space.high.ravel().tolist() if bounded else None,
    )


def _in_space(action: Value, space: Any) -> Any:
    """Actions travel as doubles or JSON, but environments expect their own types."""
    from gymnasium import spaces

    if isinstance(space, spaces.Dict):
        return {key: _in_space(action[key], each) for key, each in space.items()}
    if isinstance(space, spaces.Tuple):
        return tuple(_in_space(*each) for each in zip(action, space, strict=True))
    if isinstance(space, spaces.Discrete):
        choice = np.asarray(action).item()
        if choice not in range(int(space.start), int(space.start + space.n)):
            raise BadInputError(f"The action must be one of {space}, not {action!r:.80}.")
        return int(choice)
    return action if space.shape is None else np.asarray(action, space.dtype).reshape(space.shape)
