"""An environment's episode as a sweep sees it."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import replace

from orch_common.environments.contract import (
    EnvironmentAdapter,
    Scenario,
    State,
    StepOutcome,
    state_hash,
    step_info,
)
from orch_common.interfaces import SimEpisode
from orch_common.records import Finished, Snapshot, Started, Transition
from orch_common.v1 import sim_pb2
from orch_common.values import Image, Value, jsonable


class EnvironmentEpisode(SimEpisode):
    def __init__(self, environment: EnvironmentAdapter, scenario: Scenario) -> None:
        self._environment, self._scenario = environment, scenario
        self._steps = 0
        self._last: StepOutcome | None = None
        state = environment.reset(scenario)
        self._now = self._snapshot(state)
        self.started = Started(self._drawn(self._now), state_hash(state))

    def step(self, actions: Sequence[Value], delay_s: float = 0.0) -> list[Transition]:
        transitions = []
        for action in actions:
            self._last = step = self._environment.step(action, self._scenario)
            self._steps += 1
            self._now = self._snapshot(step.next_state)
            # Copied now, since the log is written only after the chunk's last step.
            info = jsonable(step_info(step))
            reward = (step.metrics or {}).get("reward", 0.0)
            transitions.append(Transition(self._now, reward, step.terminal, info))
            if step.terminal:
                return transitions
        transitions[-1].snapshot = self._drawn(self._now)
        return transitions

    def finish(self) -> Finished:
        succeeded = None if self._last is None else self._succeeded(self._last)
        if succeeded is None:
            return Finished(self._now)
        return Finished(
            self._now, sim_pb2.VERDICT_SUCCESS if succeeded else sim_pb2.VERDICT_FAILURE
        )

    def _drawn(self, snapshot: Snapshot) -> Snapshot:
        return replace(snapshot, observation=replace(snapshot.observation, images=self._images()))

    @abstractmethod
    def _snapshot(self, state: State) -> Snapshot: ...

    @abstractmethod
    def _images(self) -> Mapping[str, Image]: ...

    @abstractmethod
    def _succeeded(self, last: StepOutcome) -> bool | None:
        """None if nobody can tell."""
