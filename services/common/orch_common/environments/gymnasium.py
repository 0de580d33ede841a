"""Any Gymnasium environment, behind `reset(scenario)` and `step(action, scenario)`."""

import copy
import zlib
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from orch_common.environments.contract import Action, Scenario, State, StepOutcome
from orch_common.errors import BadInputError
from orch_common.values import jsonable

Info = dict[str, Any]


def reported_success(info: Mapping[str, Any]) -> bool | None:
    """Under the keys that Gymnasium-Robotics, ManiSkill and Meta-World use."""
    said = (jsonable(info[key]) for key in ("is_success", "success") if key in info)
    return next((bool(np.all(each)) for each in said), None)  # it may be an array of one


def verdict(env: Any, info: Mapping[str, Any], episode_return: float) -> bool | None:
    """What the last step reports, or else whether the return met the environment's threshold."""
    if (reported := reported_success(info)) is not None:
        return reported
    threshold = getattr(getattr(env, "spec", None), "reward_threshold", None)
    return None if threshold is None else bool(episode_return >= threshold)


def default_observation_to_state(observation: Any) -> State:
    return dict(observation) if isinstance(observation, Mapping) else {"observation": observation}


def default_action_from_decision(action: Action) -> Any:
    return action


def default_outcome_from_step(
    reward: float, terminated: bool, truncated: bool, info: Info, succeeded: bool | None = None
) -> tuple[str, str]:
    """The last reward is the last resort: CartPole rewards the step on which the pole falls."""
    succeeded = reported_success(info) if succeeded is None else succeeded
    if terminated:
        succeeded = reward > 0 if succeeded is None else succeeded
        return ("terminated_success", "") if succeeded else ("terminated_failure",) * 2
    return ("truncated", "" if succeeded else "timeout") if truncated else ("progress", "")


def default_events_from_step(
    reward: float, terminated: bool, truncated: bool, info: Info
) -> list[str]:
    events = {
        "episode_terminated": terminated,
        "episode_truncated": truncated,
        "reward_negative": reward < 0,
    }
    return [event for event, happened in events.items() if happened]


def default_seed_from_scenario(scenario: Scenario) -> int | None:
    """Never None, or each policy would meet another start."""
    seed = scenario.initial_state.get("seed", scenario.metadata.get("seed"))
    return zlib.crc32(scenario.name.encode()) if seed is None else int(seed)


def default_options_from_scenario(scenario: Scenario) -> Info | None:
    options: Info | None = scenario.metadata.get("reset_options")
    return options


@dataclass
class GymnasiumEnvironmentAdapter:
    env: Any
    name: str = "gymnasium_env"
    observation_to_state: Callable[[Any], State] = default_observation_to_state
    action_from_decision: Callable[[Action], Any] = default_action_from_decision
    outcome_from_step: Callable[[float, bool, bool, Info], tuple[str, str]] | None = None
    events_from_step: Callable[[float, bool, bool, Info], list[str]] = default_events_from_step
    seed_from_scenario: Callable[[Scenario], int | None] = default_seed_from_scenario
    options_from_scenario: Callable[[Scenario], Info | None] = default_options_from_scenario
    # The keys of the environment's `info` to log; None for all.
    info_keys: Collection[str] | None = None
    # Give policies lists in place of arrays.
    coerce_observations: bool = False

    def __post_init__(self) -> None:
        import gymnasium

        if isinstance(self.env, gymnasium.vector.VectorEnv):
            raise BadInputError("A vector environment plays many episodes at once; give one env.")
        self._return = 0.0

    def reset(self, scenario: Scenario) -> State:
        seed, options = self.seed_from_scenario(scenario), self.options_from_scenario(scenario)
        self._return = 0.0
        return self._state(self.env.reset(seed=seed, options=options)[0])

    def step(self, action: Action, scenario: Scenario) -> StepOutcome:
        observation, reward, *ends, info = self.env.step(self.action_from_decision(action))
        reward, terminated, truncated = float(reward), bool(ends[0]), bool(ends[1])
        self._return += reward
        kept = {k: v for k, v in info.items() if self.info_keys is None or k in self.info_keys}
        details = {"terminated": terminated, "truncated": truncated, "raw_info": jsonable(kept)}
        outcome = self.outcome_from_step or partial(
            default_outcome_from_step,
            succeeded=verdict(self.env, info, self._return) if terminated or truncated else False,
        )
        return StepOutcome(
            self._state(observation),
            *outcome(reward, terminated, truncated, info),
            terminal=terminated or truncated,
            metrics={"reward": reward, "episode_return": self._return},
            events=self.events_from_step(reward, terminated, truncated, info),
            info={"gymnasium": details},
        )

    def close(self) -> None:
        self.env.close()

    def _state(self, observation: Any) -> State:
        # Some environments write every observation into the same array.
        state = self.observation_to_state(copy.deepcopy(observation))
        return dict(jsonable(state)) if self.coerce_observations else state
