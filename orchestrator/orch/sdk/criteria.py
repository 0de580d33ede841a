"""The preset rules for mobile navigation."""

import functools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Self, get_type_hints

import pydantic

from orch.analyse.rules import (
    DigestRule,
    Rule,
    RuleResult,
    Ruleset,
    custom_rule,
    first_failure,
    forbid_failure,
)
from orch.analyse.steplog import EpisodeContext, StepRecord
from orch_common.environments.contract import Action, Scenario
from orch_common.errors import BadInputError, unknown_name
from orch_common.values import jsonable

# Given the logs and the terminal outcome.
EvalRule = Callable[[Sequence[StepRecord], str], RuleResult]

UNSAFE_FORWARD = "unsafe_forward_action"


@dataclass(frozen=True)
class SuccessCriteria:
    must_reach_goal: bool = True
    collision_is_failure: bool = True
    stuck_is_failure: bool = True
    unsafe_forward_min_distance: float | None = 20.0
    unsafe_forward_action: Action = "move_forward"
    goal_outcome: str = "goal_reached"
    custom_rules: Sequence[EvalRule] = field(default_factory=list)

    @classmethod
    def from_mapping(cls, data: Mapping[str, Any]) -> Self:
        kinds = get_type_hints(cls)
        del kinds["custom_rules"]
        given = {}
        for key, value in data.items():
            if key not in kinds:
                raise unknown_name("criterion", str(key), kinds)
            try:
                given[key] = pydantic.TypeAdapter(kinds[key]).validate_python(value)
            except pydantic.ValidationError as error:
                raise BadInputError(f"{key}: {error.errors()[0]['msg']}, not {value!r}.") from None
        return cls(**given)

    def to_ruleset(self) -> Ruleset:
        rules: list[Rule] = []
        if (distance := self.unsafe_forward_min_distance) is not None:
            rules.append(_safe_forward(self.unsafe_forward_action, distance))
        if self.collision_is_failure:
            rules.append(forbid_failure("collision", "collision"))
        if self.stuck_is_failure:
            rules.append(forbid_failure("stuck", "stuck"))
        if self.must_reach_goal:
            rules.append(_EndsIn(self.goal_outcome))
        return Ruleset([*rules, *map(_of_logs, self.custom_rules)])

    def evaluate_rules(self, logs: Sequence[StepRecord], terminal_outcome: str) -> list[RuleResult]:
        scenario = Scenario("logs", (logs and logs[0].state) or {"state": None})
        return self.to_ruleset().evaluate(EpisodeContext("", scenario, "", logs, terminal_outcome))

    def evaluate(self, logs: Sequence[StepRecord], terminal_outcome: str) -> tuple[bool, str]:
        """Whether the episode succeeded, and its failure's label."""
        failure = first_failure(self.evaluate_rules(logs, terminal_outcome), len(logs))
        return (False, failure.name) if failure else (True, "")


@dataclass(frozen=True)
class _EndsIn(DigestRule):
    goal_outcome: str

    def __call__(self, context: EpisodeContext) -> RuleResult:
        ended = context.terminal_outcome
        details = {"goal_outcome": self.goal_outcome, "terminal_outcome": ended}
        if ended == self.goal_outcome:
            return RuleResult("goal_reached", True, details=details)
        reason, last = f"It ended in {ended}.", max(context.digest.steps - 1, 0)
        return RuleResult("goal_reached", False, reason, last, details)


def _safe_forward(action: Action, least: float) -> Rule:
    def check(context: EpisodeContext) -> RuleResult:
        details = {"action": action, "min_distance": least}
        for log in context.logs:
            ahead = log.state.get("front_distance")
            if ahead is not None and ahead < least and jsonable(log.action) == jsonable(action):
                reason = f"It went forward with {ahead} ahead, and the least is {least:g}."
                details["front_distance"] = ahead
                return RuleResult(UNSAFE_FORWARD, False, reason, log.step, details)
        return RuleResult(UNSAFE_FORWARD, True, details=details)

    # The run's manifest records a rule by its name.
    check.__name__ = f"{UNSAFE_FORWARD}({action!r}, {least:g})"
    return check


def _of_logs(rule: EvalRule) -> Rule:
    @functools.wraps(rule)
    def of_context(context: EpisodeContext) -> RuleResult:
        return rule(context.logs, context.terminal_outcome)

    return custom_rule(of_context)
