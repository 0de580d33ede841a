"""Rules that decide whether an episode succeeded."""

import enum
import math
import numbers
import operator
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from orch.analyse.steplog import EpisodeContext, Metric
from orch_common.environments.contract import label_text
from orch_common.errors import BadInputError, unknown_name
from orch_common.values import jsonable

_OPERATORS = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
}
_AGGREGATES = ("last", "min", "max", "mean")
# A limit holds at every step, unless it is on a total that the adapters build up.
_WORST = {"<": "max", "<=": "max", ">": "min", ">=": "min"}
_RUNNING_TOTALS = ("episode_return", "time")


@dataclass(frozen=True)
class RuleResult:
    name: str
    passed: bool
    reason: str = ""
    step: int | None = None
    details: dict[str, Any] = field(default_factory=dict)

    def to_dict(self) -> dict[str, Any]:
        return dict(jsonable(self))


Rule = Callable[[EpisodeContext], RuleResult]


@dataclass(frozen=True)
class Ruleset:
    rules: Sequence[Rule] = ()

    def __post_init__(self) -> None:
        object.__setattr__(self, "rules", list(self.rules))
        if not self.rules:
            raise BadInputError("A ruleset needs a rule; with none, every episode would succeed.")
        for rule in self.rules:
            if not callable(rule):
                raise BadInputError(f"A rule is a function of the episode, not {rule!r:.80}.")

    @staticmethod
    def from_mapping(data: Mapping[str, Any], folder: Path | None = None) -> "Ruleset":
        """`folder` is where a custom rule's module is looked for, too."""
        from orch.analyse.rule_files import ruleset_of

        return ruleset_of(data, folder)

    @property
    def reads_logs(self) -> bool:
        return not all(isinstance(rule, DigestRule) for rule in self.rules)

    def evaluate(self, context: EpisodeContext) -> list[RuleResult]:
        return [_as_result(rule(context), rule) for rule in self.rules]

    def describe(self) -> list[str]:
        """The same text for the same rules, in any process."""
        return [_describe(rule) for rule in self.rules]


def first_failure(results: Sequence[RuleResult], steps: int) -> RuleResult | None:
    """The earliest in time. One without a step failed at the end; ties go to the first rule."""
    failed = [result for result in results if not result.passed]
    return min(failed, key=lambda r: steps - 1 if r.step is None else r.step, default=None)


class DigestRule(ABC):
    """A rule that never reads `logs`."""

    @abstractmethod
    def __call__(self, context: EpisodeContext) -> RuleResult: ...


@dataclass(frozen=True)
class RequireOutcome(DigestRule):
    outcome: str
    name: str

    def __call__(self, context: EpisodeContext) -> RuleResult:
        ended = context.terminal_outcome
        step = context.digest.outcomes.first.get(self.outcome)
        passed = step is not None or ended == self.outcome
        reason = "" if passed else f"It ended in {ended}, without {self.outcome}."
        details = {"required_outcome": self.outcome, "terminal_outcome": ended}
        return RuleResult(self.name, passed, reason, step, details)


@dataclass(frozen=True)
class ForbidFailure(DigestRule):
    failure_label: str
    name: str

    def __call__(self, context: EpisodeContext) -> RuleResult:
        step = context.digest.failures.first.get(self.failure_label)
        reason = "" if step is None else f"Step {step} was labelled {self.failure_label}."
        return RuleResult(
            self.name, not reason, reason, step, {"failure_label": self.failure_label}
        )


@dataclass(frozen=True)
class MaxSteps(DigestRule):
    limit: int
    name: str

    def __call__(self, context: EpisodeContext) -> RuleResult:
        steps = context.digest.steps
        details = {"limit": self.limit, "steps": steps}
        if steps <= self.limit:
            return RuleResult(self.name, True, details=details)
        reason = f"It took {steps} steps, and the limit is {self.limit}."
        return RuleResult(self.name, False, reason, self.limit, details)


@dataclass(frozen=True)
class RequireMetric(DigestRule):
    metric: str
    operator: str
    value: float
    aggregate: str
    name: str

    def __call__(self, context: EpisodeContext) -> RuleResult:
        details = {key: value for key, value in vars(self).items() if key != "name"}
        if (metric := context.digest.metrics.get(self.metric)) is None:
            unknown = unknown_name("metric", self.metric, map(str, context.digest.metrics))
            reason = f"The metric was never recorded. {unknown}"
            return RuleResult(self.name, False, reason, None, details | {"observed": None})
        observed, step = self._observed(metric)
        details["observed"] = observed
        if self._holds(observed):
            return RuleResult(self.name, True, details=details)
        wanted = f"{self.operator} {self.value}"
        reason = f"The {self.aggregate} of {self.metric} was {observed:.6g}, not {wanted}."
        if self.aggregate != "last" and self._holds(metric.last):
            reason += ' Its last value passes; aggregate="last" checks only that.'
        return RuleResult(self.name, False, reason, step, details)

    def _observed(self, metric: Metric) -> tuple[float, int]:
        if self.aggregate != "last" and metric.nan_step is not None:
            return math.nan, metric.nan_step
        if self.aggregate == "mean":
            return metric.total / metric.count, metric.last_step
        return getattr(metric, self.aggregate), getattr(metric, f"{self.aggregate}_step")

    def _holds(self, observed: float) -> bool:
        return not math.isnan(observed) and bool(_OPERATORS[self.operator](observed, self.value))


@dataclass(frozen=True)
class _Custom:
    rule: Callable[[EpisodeContext], RuleResult | bool]
    name: str | None

    def __call__(self, context: EpisodeContext) -> RuleResult:
        result = _as_result(self.rule(context), self.rule)
        return replace(result, name=self.name or result.name)


def require_outcome(outcome: str, name: str | None = None) -> Rule:
    """Some step, or the episode's end, has this outcome."""
    label = _label(outcome, "outcome")
    return RequireOutcome(label, name or f"require_outcome:{label}")


def forbid_failure(failure_label: str, name: str | None = None) -> Rule:
    label = _label(failure_label, "failure_label")
    return ForbidFailure(label, name or f"forbid_failure:{label}")


def max_steps(limit: int, name: str | None = None) -> Rule:
    """It judges the episode afterwards, and does not stop it."""
    if not (_is_number(limit) and limit >= 1 and limit % 1 == 0):
        raise BadInputError(f"max_steps takes a whole number of 1 or more, not {limit!r:.80}.")
    return MaxSteps(int(limit), name or f"max_steps:{limit}")


def require_metric(
    metric_name: str,
    operator: str,
    value: float,
    name: str | None = None,
    aggregate: str | None = None,
) -> Rule:
    """By default a limit must hold at every step, and == and != look at the last."""
    if _label(operator, "operator") not in _OPERATORS:
        raise unknown_name("operator", operator, _OPERATORS)
    if not _is_number(value):
        raise BadInputError(f"A metric is compared with a number, not {value!r:.80}.")
    if aggregate is None:
        aggregate = "last" if metric_name in _RUNNING_TOTALS else _WORST.get(operator, "last")
    if _label(aggregate, "aggregate") not in _AGGREGATES:
        raise unknown_name("aggregate", aggregate, _AGGREGATES)
    name = name or f"require_metric:{metric_name}:{operator}:{value}"
    return RequireMetric(_label(metric_name, "metric"), operator, value, aggregate, name)


def custom_rule(
    rule: Callable[[EpisodeContext], RuleResult | bool], name: str | None = None
) -> Rule:
    if not callable(rule):
        raise BadInputError(f"A custom rule is a function of the episode, not {rule!r:.80}.")
    return _Custom(rule, name)


def _as_result(answer: Any, rule: Any) -> RuleResult:
    if isinstance(answer, bool | np.bool_):
        return RuleResult(_describe(rule), bool(answer))
    if not isinstance(answer, RuleResult):
        raise BadInputError(f"The rule {_describe(rule)} gave {answer!r:.80}, not a RuleResult.")
    if isinstance(rule, DigestRule):
        return answer
    step = None if answer.step is None else int(answer.step)
    return replace(answer, name=str(answer.name), passed=bool(answer.passed), step=step)


def _describe(rule: Any) -> str:
    if isinstance(rule, _Custom):
        return rule.name or _describe(rule.rule)
    if isinstance(rule, DigestRule):
        return repr(rule)
    return str(getattr(rule, "__name__", type(rule).__name__))


def _label(text: Any, what: str) -> str:
    if not (isinstance(text, str | enum.Enum) and label_text(text).strip()):
        raise BadInputError(f"A rule's {what} must be some text, not {text!r:.80}.")
    return label_text(text)


def _is_number(value: Any) -> bool:
    return isinstance(value, numbers.Real) and not isinstance(value, bool) and not math.isnan(value)
