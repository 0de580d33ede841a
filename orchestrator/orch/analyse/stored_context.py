"""Any stored episode as rules see it."""

import json
import math
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np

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

    def _digest(self) -> Digest:
        digest = Digest()
        for info in self._infos:
            # The log holds NaN as null.
            metrics = {k: math.nan if v is None else v for k, v in info.get("metrics", {}).items()}
            digest.add(info.get("outcome", ""), info.get("failure_label", ""), metrics)
        for step, name in self._events:
            digest.outcomes.add(name, step)
            digest.failures.add(name, step)
        digest.metrics = {n: Metric.of(each) for n, each in self._metrics.items()} | digest.metrics
        return digest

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
        for name in ("reward", "latency_ms"):
            if (column := signals.by_step(name)) is not None:
                found[name] = as_array(column.fill_null(0))
        if signals.actions is not None:
            names = (f"action.{name}" for name in self._sim.action.names)
            found |= zip(names, signals.actions.T, strict=False)
        if signals.states is not None:
            names = (f"state.{name}" for name in self._sim.state.names)
            found |= zip(names, signals.states[1:].T, strict=False)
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
                | info.get("metrics", {}),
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


def _state(value: Any) -> State:
    return value if isinstance(value, dict) and value else {"observation": value}
