"""An environment and its scenarios as a simulator."""

import copy
import itertools
import pickle
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from orch.analyse.steplog import Digest, EpisodeContext, StepRecord
from orch.run.spool import Spool
from orch.sdk.validation import Checks, RejectedError, check_step
from orch_common.environments.contract import (
    EnvironmentAdapter,
    Scenario,
    StepOutcome,
    state_hash,
    step_info,
)
from orch_common.interfaces import Sim, SimEpisode
from orch_common.records import Finished, Observation, Snapshot, Started, Transition
from orch_common.v1 import sim_pb2
from orch_common.values import Value, jsonable

OUT_OF_STEPS = "max_steps_reached"


class ScenarioSim(Sim):
    """There is one environment, so one episode at a time. Rules give the verdict, afterwards."""

    def __init__(
        self,
        environment: EnvironmentAdapter,
        scenarios: Sequence[Scenario],
        checks: Checks,
        keeps_logs: bool,
        repeated: bool,
    ) -> None:
        self._environment, self._scenarios, self._checks = environment, scenarios, checks
        self._keeps_logs, self._repeated = keeps_logs, repeated
        self.episode: ScenarioEpisode

    def describe(self) -> sim_pb2.SimDescription:
        return sim_pb2.SimDescription(max_episodes=1)

    def reset(self, reset: sim_pb2.Reset) -> SimEpisode:
        # A copy, so that what the environment does to it cannot reach the next policy.
        scenario = _copied(self._scenarios[reset.task_id])
        if self._repeated:
            scenario = _reseeded(scenario, reset.init_index)
        self.episode = ScenarioEpisode(self._environment, scenario, self._checks, self._keeps_logs)
        self.episode.begin()
        return self.episode

    def hear_debug(self, debug: Mapping[str, Any] | None) -> None:
        self.episode.debug = debug


class ScenarioEpisode(SimEpisode):
    def __init__(
        self, environment: EnvironmentAdapter, scenario: Scenario, checks: Checks, keeps_logs: bool
    ) -> None:
        self._environment, self._scenario, self._checks = environment, scenario, checks
        self.digest, self.terminal_outcome = Digest(), OUT_OF_STEPS
        self.debug: Mapping[str, Any] | None = None
        self.rejection: RejectedError | None = None
        # The first state, then each step: copies of the values themselves, for custom rules.
        self._raw: Spool[Any] | None = Spool() if keeps_logs else None

    def begin(self) -> None:
        state = self._environment.reset(self._scenario)
        try:
            self._checks.check_state(state)
        except RejectedError as error:
            self.rejection = error
            raise
        self._now = Snapshot(Observation(state))
        self.started = Started(self._now, state_hash(state))
        self._keep((state,))

    def step(self, actions: Sequence[Value], delay_s: float = 0.0) -> list[Transition]:
        (action,) = actions
        try:
            self._checks.check_action(action)
            step = self._environment.step(action, self._scenario)
            if type(step) is not StepOutcome:
                check_step(step)
            self._checks.check_state(step.next_state)
        except RejectedError as error:
            self.rejection = error
            raise
        info, terminal = step_info(step), bool(step.terminal)
        self.digest.add(info["outcome"], info["failure_label"], info["metrics"])
        if terminal:
            self.terminal_outcome = info["outcome"]
        if self._raw is not None:
            self._keep((step.next_state, action, terminal, self.debug, info))
        self._now = Snapshot(Observation(step.next_state))
        return [Transition(self._now, 0.0, terminal, info)]

    def finish(self) -> Finished:
        return Finished(self._now)

    def context(self, episode_id: str, policy: str) -> EpisodeContext:
        logs = _RawLog(self._raw, (episode_id, self._scenario.name, policy)) if self._raw else ()
        return EpisodeContext(
            episode_id, self._scenario, policy, logs, self.terminal_outcome, self.digest
        )

    def _keep(self, values: tuple[Any, ...]) -> None:
        if self._raw is not None:
            try:
                self._raw.append(values)
            except (pickle.PicklingError, TypeError, AttributeError):
                self._raw.append(jsonable(values))


class _RawLog(Sequence[StepRecord]):
    def __init__(self, raw: Spool[Any], names: tuple[str, str, str]) -> None:
        self._raw, self._names = raw, names

    def __len__(self) -> int:
        return len(self._raw) - 1

    def __getitem__(self, index: Any) -> Any:
        step = range(len(self))[index]
        if isinstance(step, range):
            return [self[each] for each in step]
        return self._record(step, self._raw[step], self._raw[step + 1])

    def __iter__(self) -> Iterator[StepRecord]:
        for step, entries in enumerate(itertools.pairwise(self._raw)):
            yield self._record(step, *entries)

    def _record(self, step: int, before: Any, after: Any) -> StepRecord:
        state, action, terminal, debug, info = after
        return StepRecord(
            *self._names,
            step,
            before[0],
            action,
            next_state=state,
            is_terminal=terminal,
            debug_info=debug or {},
            **info,
        )


def _copied(scenario: Scenario) -> Scenario:
    try:
        return copy.deepcopy(scenario)
    except TypeError:  # it holds something like a connection, which has to be shared
        return replace(scenario, initial_state=dict(scenario.initial_state))


def _reseeded(scenario: Scenario, repeat: int) -> Scenario:
    """The first repeat keeps the scenario's own seed. Later ones differ between scenarios."""
    own = scenario.initial_state.get("seed", scenario.metadata.get("seed"))
    fresh = repeat or own is None
    seed = int(state_hash([scenario.name, own, repeat])[:7], 16) if fresh else own
    state = dict(scenario.initial_state) | (
        {"seed": seed} if "seed" in scenario.initial_state else {}
    )
    return replace(scenario, initial_state=state, metadata={**scenario.metadata, "seed": seed})
