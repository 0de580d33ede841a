"""What an environment is given, and what it gives back."""

import hashlib
import json
import numbers
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Protocol, Self

from orch_common.errors import BadInputError, unknown_name
from orch_common.values import jsonable

State = dict[str, Any]
Action = Any

# Keys that a scenario's mapping may hold beside its metadata, as well as in it.
METADATA_KEYS = ("scenario_type", "tags", "required_forward_steps")
_KEYS = ("name", "initial_state", "max_steps", "metadata", *METADATA_KEYS)
_MAX_STEPS = 2**31 - 1


@dataclass(frozen=True)
class Scenario:
    name: str
    initial_state: State
    max_steps: int = 10
    metadata: dict[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if not (isinstance(self.name, str) and self.name.strip()):
            raise BadInputError(f"A scenario's name must be some text, not {self.name!r:.80}.")
        if not (isinstance(self.initial_state, Mapping) and self.initial_state):
            raise BadInputError(f"The initial_state of {self.name!r} must be a non-empty dict.")
        if not isinstance(self.metadata, Mapping):
            raise BadInputError(f"The metadata of {self.name!r} must be a dict.")
        if not (_is_whole(self.max_steps) and 1 <= self.max_steps <= _MAX_STEPS):
            raise BadInputError(
                f"The max_steps of {self.name!r} must be a whole number from 1 to "
                f"{_MAX_STEPS:,}, not {self.max_steps!r:.80}."
            )

    @classmethod
    def from_mapping(cls, data: Mapping[str, Any]) -> Self:
        for key in data:
            if key not in _KEYS:
                raise unknown_name("scenario key", str(key), _KEYS)
        given = {key: value for key, value in data.items() if value is not None}
        metadata = given.get("metadata", {})
        if isinstance(metadata, Mapping):
            metadata = {**metadata, **{key: given[key] for key in METADATA_KEYS if key in given}}
        limit = given.get("max_steps", cls.max_steps)
        if (isinstance(limit, str) and limit.strip().isdecimal()) or _is_whole(limit):
            limit = int(limit)
        return cls(given.get("name", ""), given.get("initial_state", {}), limit, metadata)

    def to_dict(self) -> dict[str, Any]:
        return {name: jsonable(value) for name, value in vars(self).items()}


@dataclass
class StepOutcome:
    next_state: State
    outcome: str
    failure_label: str  # empty if nothing went wrong
    terminal: bool
    metrics: dict[str, float] | None = None
    events: list[str] | None = None
    artifacts: dict[str, Any] | None = None
    info: dict[str, Any] | None = None


class EnvironmentAdapter(Protocol):
    def reset(self, scenario: Scenario) -> State: ...

    def step(self, action: Action, scenario: Scenario) -> StepOutcome: ...


@dataclass
class CallableEnvironmentAdapter:
    reset_fn: Callable[[Scenario], State]
    step_fn: Callable[[Action, Scenario], StepOutcome]
    name: str = "callable_environment"

    def reset(self, scenario: Scenario) -> State:
        return self.reset_fn(scenario)

    def step(self, action: Action, scenario: Scenario) -> StepOutcome:
        return self.step_fn(action, scenario)


def step_info(step: StepOutcome) -> dict[str, Any]:
    """What the log keeps of a step, beside its state. The optional fields may be absent."""
    return {
        "outcome": label_text(step.outcome),
        "failure_label": label_text(step.failure_label),
        "metrics": getattr(step, "metrics", None) or {},
        "events": getattr(step, "events", None) or [],
        "artifacts": getattr(step, "artifacts", None) or {},
        "info": getattr(step, "info", None) or {},
    }


def label_text(label: Any) -> str:
    """A member of an enum stands for its value."""
    return label if type(label) is str else str(getattr(label, "value", label) or "")


def state_hash(state: Any) -> str:
    return hashlib.sha256(json.dumps(jsonable(state), sort_keys=True).encode()).hexdigest()[:32]


def _is_whole(value: Any) -> bool:
    return isinstance(value, numbers.Real) and not isinstance(value, bool) and value % 1 == 0
