"""Is the candidate better than the base? Each part is worked out when it is first asked for."""

from collections import Counter
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

from orch.analyse.divergence import DEFAULT_TOLERANCE, Actions, Divergence, first_divergence
from orch.analyse.grouping import grouped
from orch.analyse.margin import DEFAULT_MARGIN, require_margin
from orch.analyse.measures import Shift, shifts
from orch.analyse.paired import holm
from orch.analyse.pairing import VOID, Pair, Pairing, Row, Side, count, pair_up
from orch.analyse.rates import EARLY_STOPPING
from orch.analyse.verdict import ALPHA, Evidence, Shortfall, Verdict, shortfall
from orch_common.identity import identity_changes


@dataclass(frozen=True)
class TaskComparison:
    suite: str
    task_id: int
    name: str
    evidence: Evidence
    adjusted_p_value: float

    @property
    def verdict(self) -> Verdict:
        return self.evidence.verdict if self.adjusted_p_value < ALPHA else "cannot tell"


@dataclass(frozen=True)
class Gate:
    margin: float  # percentage points
    # Empty if it passed.
    reasons: tuple[str, ...]

    @property
    def passed(self) -> bool:
        return not self.reasons

    def to_dict(self) -> dict[str, Any]:
        return {"passed": self.passed, "margin_points": self.margin, "reasons": self.reasons}


@dataclass(frozen=True)
class Comparison:
    base: Side
    candidate: Side
    tolerance: float = DEFAULT_TOLERANCE

    @cached_property
    def pairing(self) -> Pairing:
        return pair_up(self.base, self.candidate)

    @cached_property
    def evidence(self) -> Evidence:
        anytime = any(EARLY_STOPPING in side.run.manifest.sections for side in self._sides)
        return Evidence(self.pairing.counts, anytime, self.pairing.open)

    @property
    def verdict(self) -> Verdict:
        return self.evidence.verdict

    @property
    def shortfall(self) -> Shortfall | None:
        undecided = self.verdict == "cannot tell" and self.evidence.counts.pairs
        return shortfall(self.evidence, DEFAULT_MARGIN / 100) if undecided else None

    @property
    def complete(self) -> bool:
        return not self.pairing.open

    @cached_property
    def deterministic(self) -> bool:
        """Scenarios with one outcome each: a list of requirements, not a sample of starts."""
        scenarios = all(side.run.manifest.kind == "scenarios" for side in self._sides)
        return scenarios and len(self._by_task) == len(self.pairing.played)

    @cached_property
    def differences(self) -> list[str]:
        """How the two runs' simulators and protocols differ."""
        return list(self.base.run.manifest.rule_changes(self.candidate.run.manifest))

    @property
    def policy_changes(self) -> list[str]:
        before, after = (side.run.manifest.policy_description(side.policy) for side in self._sides)
        return identity_changes(before.identity, after.identity)

    @property
    def regressions(self) -> list[Pair]:
        return [p for p in self.pairing.judged if p.base.succeeded and not p.candidate.succeeded]

    @property
    def improvements(self) -> list[Pair]:
        return [p for p in self.pairing.judged if p.candidate.succeeded and not p.base.succeeded]

    @cached_property
    def tasks(self) -> list[TaskComparison]:
        """With p-values adjusted, by Holm's method, for there being many tasks."""
        rows = [pairs[0].base for pairs in self._by_task]
        judged = grouped(self.pairing.judged, lambda pair: pair.base.task)
        still_open = Counter(start[:2] for start in self.pairing.open_starts)
        evidence = [
            Evidence(
                count(judged[row.task]),
                self.evidence.anytime,
                still_open[self.base.start_of(row)[:2]],
            )
            for row in rows
        ]
        adjusted = holm([each.p_value for each in evidence])
        return [
            TaskComparison(row.suite, row.task_id, self.task_name(row), its, p_value)
            for row, its, p_value in zip(rows, evidence, adjusted, strict=True)
        ]

    @cached_property
    def shifts(self) -> list[Shift]:
        return shifts([self.pairing.played])[0]

    @cached_property
    def task_shifts(self) -> list[list[Shift]]:
        """In the order of `tasks`."""
        return shifts(self._by_task)

    @property
    def causes(self) -> dict[str, tuple[int, int]]:
        """How many of the base's and of the candidate's failures had each cause."""
        before = _causes([pair.base for pair in self.pairing.judged])
        after = _causes([pair.candidate for pair in self.pairing.judged])
        names = sorted(before | after, key=lambda name: (before[name] - after[name], name))
        return {name: (before[name], after[name]) for name in names}

    def divergence(self, pair: Pair) -> Divergence | None:
        if (
            pair.base.trajectory_hash
            and pair.base.trajectory_hash == pair.candidate.trajectory_hash
        ):
            return None
        base, candidate = (
            each.of(row.episode_id) for each, row in zip(self._actions, pair, strict=True)
        )
        return first_divergence(base, candidate, self.tolerance)

    def task_name(self, row: Row) -> str:
        return self._instructions.get(row.task) or row.task_name or ""

    def gate(self, margin: float = DEFAULT_MARGIN) -> Gate:
        """Passes only if the candidate is shown to be no more than `margin` points worse."""
        require_margin(margin)
        unpaired, low = self.pairing.unpaired, 100 * self.evidence.interval[0]
        reasons = [
            f"No pair for {n:,} of the starts: {why}." for why, n in unpaired.items() if why != VOID
        ]
        if not self.pairing.judged:
            reasons.append("There is no pair to judge by.")
        elif self.deterministic:
            if lost := len(self.regressions):
                reasons.append(f"{lost:,} of the scenarios passed before, and now fail.")
        elif low <= -margin:
            reasons.append(
                f"The candidate may be {-low:.1f} points worse, and the margin is {margin:g}."
            )
        return Gate(margin, tuple(reasons))

    def headline_dict(self) -> dict[str, Any]:
        """The part of `to_dict` that needs no steps."""
        return {
            "base": self.base.name,
            "candidate": self.candidate.name,
            "verdict": self.verdict,
            **self.evidence.to_dict(),
            "test": "anytime-valid" if self.evidence.anytime else "exact McNemar",
            "more_needed": self.shortfall and asdict(self.shortfall),
            "complete": self.complete,
            "bounds": self.evidence.bounds,
            "unpaired": dict(self.pairing.unpaired),
            "copies": self.pairing.copies,
            "deterministic": self.deterministic,
        }

    def to_dict(self) -> dict[str, Any]:
        pairs = {pair: self._pair_dict(pair) for pair in self.pairing.played}
        return self.headline_dict() | {
            "differences": self.differences,
            "policy_changes": self.policy_changes,
            "measures": [vars(shift) for shift in self.shifts],
            "tasks": list(map(_task_dict, self.tasks, self.task_shifts)),
            "regressions": [pairs[pair] for pair in self.regressions],
            "improvements": [pairs[pair] for pair in self.improvements],
            "divergences": [each for each in pairs.values() if each["divergence"]],
            "causes": {k: {"base": a, "candidate": b} for k, (a, b) in self.causes.items()},
        }

    def _pair_dict(self, pair: Pair) -> dict[str, Any]:
        failed, divergence = failed_side(pair), self.divergence(pair)
        return {
            "suite": pair.base.suite,
            "task_id": pair.base.task_id,
            "task_name": pair.base.task_name,
            "init_index": pair.base.init_index,
            "base_episode": pair.base.episode_id,
            "candidate_episode": pair.candidate.episode_id,
            "cause": failed.terminal_failure,
            "failure_step": failed.failure_step,
            "divergence": divergence and vars(divergence),
        }

    @property
    def _sides(self) -> tuple[Side, Side]:
        return self.base, self.candidate

    @cached_property
    def _instructions(self) -> dict[tuple[str, int], str]:
        plan = self.base.run.manifest.plan
        return {(task.suite, task.task_id): task.instruction for task in plan.tasks} if plan else {}

    @cached_property
    def _actions(self) -> tuple[Actions, Actions]:
        base = Actions(self.base.run)
        return base, base if self.base.run is self.candidate.run else Actions(self.candidate.run)

    @cached_property
    def _by_task(self) -> list[list[Pair]]:
        return list(grouped(self.pairing.played, lambda pair: pair.base.task).values())


def failed_side(pair: Pair) -> Row:
    return pair.base if pair.candidate.succeeded else pair.candidate


def _causes(rows: list[Row]) -> Counter[str]:
    return Counter(row.terminal_failure or "unlabelled" for row in rows if not row.succeeded)


def _task_dict(task: TaskComparison, measures: list[Shift]) -> dict[str, Any]:
    return {
        "suite": task.suite,
        "task_id": task.task_id,
        "name": task.name,
        "verdict": task.verdict,
        **task.evidence.to_dict(),
        "adjusted_p_value": task.adjusted_p_value,
        "measures": [vars(shift) for shift in measures],
    }
