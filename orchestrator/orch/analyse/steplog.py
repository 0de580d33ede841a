"""An episode as rules see it."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Any, Self

import numpy as np

from orch_common.environments.contract import Action, Scenario, State
from orch_common.values import Vector, jsonable


@dataclass(frozen=True)
class StepRecord:
    episode_id: str
    scenario_name: str
    policy_version: str
    step: int
    state: State
    action: Action
    outcome: str
    failure_label: str
    next_state: State = field(default_factory=dict)
    is_terminal: bool = False
    debug_info: dict[str, Any] = field(default_factory=dict)
    metrics: dict[str, Any] = field(default_factory=dict)
    events: list[str] = field(default_factory=list)
    artifacts: dict[str, Any] = field(default_factory=dict)
    info: dict[str, Any] = field(default_factory=dict)

    def to_dict(self) -> dict[str, Any]:
        return dict(jsonable(self))


@dataclass(slots=True)
class Metric:
    """All that rules and reports need to know of one metric over an episode."""

    count: int = 0
    total: float = 0.0
    min: float = math.inf
    min_step: int = 0
    max: float = -math.inf
    max_step: int = 0
    last: float = math.nan
    last_step: int = 0
    nan_step: int | None = None  # the first; NaN is left out of count, total, min and max

    @classmethod
    def of(cls, values: Vector) -> Self:
        """From one value for each step."""
        missing, last = np.isnan(values), len(values) - 1
        made = cls(last=float(values[last]), last_step=last)
        if missing.any():
            made.nan_step = int(missing.argmax())
        if not missing.all():
            made.count, made.total = int((~missing).sum()), float(values[~missing].sum())
            made.min_step = int(np.where(missing, np.inf, values).argmin())
            made.max_step = int(np.where(missing, -np.inf, values).argmax())
            made.min, made.max = float(values[made.min_step]), float(values[made.max_step])
        return made

    def add(self, value: float, step: int) -> None:
        self.last, self.last_step = value, step
        if value != value:
            self.nan_step = step if self.nan_step is None else self.nan_step
            return
        self.count += 1
        self.total += value
        if value < self.min:
            self.min, self.min_step = value, step
        if value > self.max:
            self.max, self.max_step = value, step


@dataclass(slots=True)
class Sightings:
    """How many steps carried each label, and which did first."""

    counts: dict[str, int] = field(default_factory=dict)
    first: dict[str, int] = field(default_factory=dict)

    def add(self, label: str, step: int) -> None:
        self.counts[label] = self.counts.get(label, 0) + 1
        if self.first.setdefault(label, step) > step:
            self.first[label] = step


@dataclass(slots=True)
class Digest:
    """Built step by step, and of a size that does not grow with the episode."""

    steps: int = 0
    outcomes: Sightings = field(default_factory=Sightings)
    failures: Sightings = field(default_factory=Sightings)
    metrics: dict[str, Metric] = field(default_factory=dict)

    def add(self, outcome: str, failure_label: str, metrics: Mapping[str, Any]) -> None:
        step = self.steps
        self.steps += 1
        if outcome:
            self.outcomes.add(outcome, step)
        if failure_label:
            self.failures.add(failure_label, step)
        for name, value in metrics.items():
            number = value if type(value) is float else _as_number(value)
            if number is not None:
                if name not in self.metrics:
                    self.metrics[name] = Metric()
                self.metrics[name].add(number, step)

    def to_dict(self) -> dict[str, Any]:
        metrics = {
            name: {each: getattr(metric, each) for each in _METRIC_FIELDS}
            for name, metric in self.metrics.items()
        }
        return {
            "outcomes": self.outcomes.counts,
            "failures": self.failures.counts,
            "metrics": metrics,
        }


_METRIC_FIELDS = [each.name for each in fields(Metric) if not each.name.endswith("_step")]


def _as_number(value: Any) -> float | None:
    """NumPy's and torch's scalars count, and booleans do not."""
    if hasattr(value, "item") and math.prod(getattr(value, "shape", ())) == 1:
        value = value.item()
    return float(value) if isinstance(value, int | float) and not isinstance(value, bool) else None


class Traces:
    """Of anything that has `logs`."""

    logs: Sequence[StepRecord]

    @property
    def action_trace(self) -> list[Action]:
        return [log.action for log in self.logs]

    @property
    def outcome_trace(self) -> list[str]:
        return [log.outcome for log in self.logs if log.outcome]

    @property
    def failure_trace(self) -> list[str]:
        return [log.failure_label for log in self.logs if log.failure_label]

    @property
    def terminal_log(self) -> StepRecord | None:
        return self.logs[-1] if self.logs else None


@dataclass(frozen=True)
class EpisodeContext(Traces):
    episode_id: str
    scenario: Scenario
    policy_version: str
    logs: Sequence[StepRecord]
    terminal_outcome: str
    # Spares the built-in rules from reading `logs`.
    known_digest: Digest | None = field(default=None, repr=False)

    @cached_property
    def digest(self) -> Digest:
        if self.known_digest is not None:
            return self.known_digest
        digest = Digest()
        for log in self.logs:
            digest.add(log.outcome, log.failure_label, log.metrics)
        return digest
