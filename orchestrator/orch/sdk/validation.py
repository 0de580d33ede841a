"""Checks on what passes between a policy and an environment."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from orch_common.environments.contract import Action, State
from orch_common.errors import BadInputError
from orch_common.values import jsonable

# False, or some text that says why, rejects.
StateValidator = Callable[[State], bool | str | None]
ActionValidator = Callable[[Action], bool | str | None]

_STEP_FIELDS = ("next_state", "outcome", "failure_label", "terminal")


class RejectedError(BadInputError):
    """A validator rejected a value, or the environment gave something that it may not.

    The other episodes still run. Raised by `EvalRunner.run`, its `report` holds them all.
    """

    report: Any = None


@dataclass(frozen=True)
class Checks:
    allowed_actions: Sequence[Any] = ()  # as JSON values
    required_state_keys: Sequence[str] = ()
    state_validator: StateValidator | None = None
    action_validator: ActionValidator | None = None

    def check_state(self, state: Any) -> None:
        if not isinstance(state, dict | Mapping):
            raise RejectedError(f"The environment's state must be a dict, not {state!r:.80}.")
        for key in self.required_state_keys:
            if key not in state:
                raise RejectedError(f"The state lacks the required key {key!r}.")
        if self.state_validator is not None:
            _require(self.state_validator(dict(state)), "state", state)

    def check_action(self, action: Action) -> None:
        if self.allowed_actions and jsonable(action) not in self.allowed_actions:
            raise RejectedError(f"The action {action!r:.80} is not one of the allowed actions.")
        if self.action_validator is not None:
            _require(self.action_validator(action), "action", action)


def check_step(step: Any) -> None:
    for name in _STEP_FIELDS:
        if not hasattr(step, name):
            raise RejectedError(
                f"The environment's step must give a StepOutcome, but {step!r:.80} has no {name}."
            )


def _require(answer: Any, what: str, value: Any) -> None:
    if isinstance(answer, str):
        if answer:
            raise RejectedError(f"The {what} validator said: {answer}")
    elif answer is not None and not answer:
        raise RejectedError(f"The {what} validator rejected {value!r:.200}.")
