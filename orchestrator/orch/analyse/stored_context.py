"""Any stored episode as rules see it."""

import itertools
import json
import math
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from orch.analyse.causes import Cause
from orch.analyse.events import Kind
from orch.analyse.signals import Conventions, Signals, as_array, even_entries
from orch.analyse.steplog import Digest, EpisodeContext, Metric, StepRecord
from orch.store.schema import StoredEpisode
from orch_common.environments.contract import Scenario, State
from orch_common.v1 import sim_pb2
from orch_common.values import Vector

STEP_COLUMNS = (
    *("state", "state_json", "action", "action_json", "objects", "joints"),
    *("reward", "done", "latency_ms", "debug_json", "info_json"),
)
_WITHOUT_OBJECTS = {
    *(Kind.CLOSE, Kind.OPEN, Kind.STALL, Kind.GOAL_MET, Kind.GOAL_UNDONE),
    *(Cause.NO_GRASP, Cause.STALLED, Cause.TIMEOUT, Cause.UNEXPLAINED),
}


class StoredContext(Sequence[StepRecord]):
    """Records are made only if a custom rule reads them."""

    def __init__(self, episode: StoredEpisode, sim: sim_pb2.SimDescription) -> None:
        self._row, self._steps, self._sim = episode.row, episode.steps, sim
        self._signals = Signals(episode, Conventions.of_sim(sim))
        self._metadata = json.loads(self._row["metadata_json"] or "{}")
        self._infos = [json.loads(each or "{}") for each in self._steps["info_json"].to_pylist()]
        # Only the SDK's failures come from rules, which these replace.
        self._is_scenario = "rule_results" in self._metadata

    def __len__(self) -> int:
        return len(self._steps)

    def __getitem__(self, index: Any) -> Any:
        return self._records[index]

    def context(self) -> EpisodeContext:
        row = self._row
        start = self._values("state", 1)[:1] or [None]
        metadata = self._metadata.get("scenario_metadata") or {
            key: row[key] for key in ("suite", "task_id", "init_index", "instruction", "condition")
        }
        name = row["task_name"] or row["episode_id"]
        scenario = Scenario(name, _state(start[0]), max(len(self), 1), metadata)
        ended = self._metadata.get("terminal_outcome", row["status"])
        return EpisodeContext(
            row["episode_id"], scenario, row["policy"], self, ended, self._digest()
        )

    def possible_labels(self) -> Collection[str] | None:
        """The failure labels that could have been seen. None if the environment makes its own."""
        if self._row["final_objects"]:
            return {*Kind, *Cause}
        if not self._infos or any("failure_label" in info for info in self._infos):
            return None
        return _WITHOUT_OBJECTS

    def _digest(self) -> Digest:
        digest = Digest()
        for info, logged in zip(self._infos, self._logged_metrics, strict=True):
            # The log holds NaN as null.
            metrics = {name: math.nan if value is None else value for name, value in logged.items()}
            digest.add(info.get("outcome", ""), info.get("failure_label", ""), metrics)
        for step, name in self._events:
            digest.outcomes.add(name, step)
            digest.failures.add(name, step)
        digest.metrics = {n: Metric.of(each) for n, each in self._metrics.items()} | digest.metrics
        return digest

    @cached_property
    def _logged_metrics(self) -> list[dict[str, Any]]:
        """The environment's own, and the latency of each step at which the policy was asked."""
        return [
            ({} if ms is None or self._is_scenario else {"latency_ms": ms})
            | info.get("metrics", {})
            for info, ms in zip(self._infos, self._steps["latency_ms"].to_pylist(), strict=True)
        ]

    @cached_property
    def _events(self) -> list[tuple[int, str]]:
        row, last = self._row, max(len(self) - 1, 0)
        events = [(min(each["step"], last), each["kind"]) for each in row["events"] or ()]
        if row["terminal_failure"] and not self._is_scenario:
            events.append((min(row["failure_step"] or 0, last), row["terminal_failure"]))
        return events

    @cached_property
    def _metrics(self) -> dict[str, Vector]:
        """One value for each step. Those of the world are as the step's action left them."""
        if self._is_scenario or not len(self):
            return {}
        signals, found = self._signals, {}
        if (rewards := signals.by_step("reward")) is not None:
            found["reward"] = as_array(rewards.fill_null(0))
        if signals.actions is not None:
            found |= _elements("action", self._sim.action.names, signals.actions)
        if signals.states is not None:
            found |= _elements("state", self._sim.state.names, signals.states[1:])
        return found | dict(self._scene_metrics())

    def _scene_metrics(self) -> Iterator[tuple[str, Vector]]:
        instants = len(self) + 1
        if (objects := even_entries(self._signals.by_instant("objects"))) is not None:
            positions = as_array(objects.field("position").flatten()).reshape(instants, -1, 3)
            for body, name in enumerate(objects.field("name")[: positions.shape[1]].to_pylist()):
                yield from zip(
                    (f"{name}.{axis}" for axis in "xyz"), positions[1:, body].T, strict=True
                )
                yield (
                    f"{name}.moved",
                    np.linalg.norm(positions[1:, body] - positions[0, body], axis=1),
                )
        if (joints := even_entries(self._signals.by_instant("joints"))) is not None:
            values = as_array(joints.field("value")).reshape(instants, -1)
            yield from zip(
                joints.field("name")[: values.shape[1]].to_pylist(), values[1:].T, strict=True
            )

    @cached_property
    def _records(self) -> list[StepRecord]:
        row = self._row
        final = row["final_state_json"]
        states = [*self._values("state"), json.loads(final) if final else row["final_state"]]
        columns = (self._steps[name].to_pylist() for name in ("done", "debug_json"))
        return [
            StepRecord(
                row["episode_id"],
                row["task_name"],
                row["policy"],
                step,
                _state(states[step]),
                action,
                info.get("outcome", row["status"] if step == len(self) - 1 else "progress"),
                info.get("failure_label", self._cause_at(step)),
                _state(states[step + 1]),
                bool(done),
                json.loads(debug or "{}"),
                {n: float(each[step]) for n, each in self._metrics.items()}
                | self._logged_metrics[step],
                [*info.get("events", ()), *(name for at, name in self._events if at == step)],
                info.get("artifacts", {}),
                info.get("info", info),
            )
            for step, (action, info, done, debug) in enumerate(
                zip(self._values("action"), self._infos, *columns, strict=True)
            )
        ]

    def _cause_at(self, step: int) -> str:
        cause = self._row["terminal_failure"]
        return str(cause) if cause and self._events[-1] == (step, cause) else ""

    def _values(self, name: str, count: int | None = None) -> list[Any]:
        vectors, texts = (self._steps[each][:count].to_pylist() for each in (name, f"{name}_json"))
        return [json.loads(t) if t else v for v, t in zip(vectors, texts, strict=True)]


def _elements(kind: str, names: Sequence[str], by_step: Vector) -> dict[str, Vector]:
    """By number, where the simulator gives no names."""
    columns = zip(names or itertools.count(), by_step.T, strict=False)
    return {f"{kind}.{name}": column for name, column in columns}


def _state(value: Any) -> State:
    return value if isinstance(value, dict) and value else {"observation": value}
