"""Any Gymnasium environment, behind `reset(scenario)` and `step(action, scenario)`."""

import copy
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from typing import Any

from orch_common.environments.contract import Action, Scenario, State, StepOutcome
from orch_common.errors import BadInputError
from orch_common.values import jsonable

Info = dict[str, Any]


def reported_success(info: Mapping[str, Any]) -> bool | None:
    """Under the keys that Gymnasium-Robotics, ManiSkill and Meta-World use."""
    return next((bool(info[key]) for key in ("is_success", "success") if key in info), None)


def default_observation_to_state(observation: Any) -> State:
    return dict(observation) if isinstance(observation, Mapping) else {"observation": observation}


def default_action_from_decision(action: Action) -> Any:
    return action


def default_outcome_from_step(
    reward: float, terminated: bool, truncated: bool, info: Info
) -> tuple[str, str]:
    if terminated:
        reported = reported_success(info)
        succeeded = reward > 0 if reported is None else reported
        return ("terminated_success", "") if succeeded else ("terminated_failure",) * 2
    return ("truncated", "timeout") if truncated else ("progress", "")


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
    seed = scenario.initial_state.get("seed", scenario.metadata.get("seed"))
    return None if seed is None else int(seed)


def default_options_from_scenario(scenario: Scenario) -> Info | None:
    options: Info | None = scenario.metadata.get("reset_options")
    return options


@dataclass
class GymnasiumEnvironmentAdapter:
    env: Any
    name: str = "gymnasium_env"
    observation_to_state: Callable[[Any], State] = default_observation_to_state
    action_from_decision: Callable[[Action], Any] = default_action_from_decision
    outcome_from_step: Callable[[float, bool, bool, Info], tuple[str, str]] = (
        default_outcome_from_step
    )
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
        return StepOutcome(
            self._state(observation),
            *self.outcome_from_step(reward, terminated, truncated, info),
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
