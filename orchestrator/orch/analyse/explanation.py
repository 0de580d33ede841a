"""The causes of a run's failures, counted by policy, suite and task."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any

from orch.analyse.causes import MEANINGS, Cause
from orch.analyse.faults import ADVICE, has_true_text, is_systematic
from orch.analyse.grouping import grouped
from orch.analyse.labels import Row
from orch_common.values import jsonable

COLUMNS = (
    *("episode_id", "policy", "condition", "suite", "task_id", "task_name", "init_index"),
    *("instruction", "status", "success_after_settling", "num_steps", "error", "note"),
    *("terminal_failure", "failure_step", "failure_evidence", "progress", "harness_faults"),
    "events",
)
_EXAMPLES = 3


@dataclass(frozen=True)
class Example:
    episode_id: str
    step: int | None
    evidence: str

    @classmethod
    def of(cls, row: Row) -> "Example":
        return cls(row["episode_id"], row["failure_step"], row["failure_evidence"] or "")


@dataclass(frozen=True)
class CauseCount:
    cause: str
    meaning: str
    count: int
    examples: list[Example]


@dataclass(frozen=True)
class TaskCauses:
    task_id: int | None
    name: str
    episodes: int
    causes: list[CauseCount]


@dataclass(frozen=True)
class Breakdown:
    """One policy on one suite under one condition."""

    policy: str
    condition: str
    suite: str
    episodes: int
    # Those with a verdict.
    scored: int
    failures: int
    # The mean over the failures, from 0 to 1.
    progress: float | None
    # The successes that were left to settle, and those of them that then came undone.
    settled: int
    unsettled: list[str]
    causes: list[CauseCount]
    # Only those with a failure.
    tasks: list[TaskCauses]
    # How many episodes hold each kind of event.
    events: dict[str, int]


@dataclass(frozen=True)
class FaultCount:
    policy: str
    fault: str
    advice: str
    flagged: int
    episodes: int
    # Frequent enough to blame the set-up.
    systematic: bool
    examples: list[str]


@dataclass(frozen=True)
class Cluster:
    size: int
    # The commonest course of events, and how many members have each cause and each task.
    course: list[str]
    causes: dict[str, int]
    tasks: dict[str, int]
    # The most typical member.
    example: Example
    episode_ids: list[str]


@dataclass(frozen=True)
class Explanation:
    breakdowns: list[Breakdown]
    harness_faults: list[FaultCount]
    clusters: list[Cluster] | None = None

    def to_dict(self) -> dict[str, Any]:
        fields: dict[str, Any] = jsonable(self)
        return fields


def explain_rows(rows: Sequence[Row]) -> Explanation:
    by_score = grouped(rows, lambda row: (row["policy"], row["condition"], row["suite"]))
    by_policy = grouped(filter(has_true_text, rows), lambda row: row["policy"])
    return Explanation(
        [_breakdown(members) for members in by_score.values()],
        [fault for members in by_policy.values() for fault in _faults(members)],
    )


def in_order(rows: Iterable[Row]) -> list[Row]:
    """By their place in the plan, whichever finished first."""
    names = ("policy", "condition", "suite", "task_id", "init_index", "episode_id")
    return sorted(rows, key=lambda row: [(row[name] is None, row[name]) for name in names])


def failures_among(rows: Iterable[Row]) -> list[Row]:
    return [row for row in rows if row["status"] == "failure"]


def cause_of(row: Row) -> str:
    return str(row["terminal_failure"] or Cause.UNEXPLAINED)


def task_title(rows: Sequence[Row]) -> str:
    """The instruction, unless mishearing has made several of it."""
    said = {row["instruction"] for row in rows}
    return str((len(said) == 1 and said.pop()) or rows[0]["task_name"] or "")


def _breakdown(rows: Sequence[Row]) -> Breakdown:
    failures = failures_among(rows)
    progress = [row["progress"] for row in failures if row["progress"] is not None]
    settled = [row for row in rows if row["success_after_settling"] is not None]
    tasks = [
        TaskCauses(task_id, task_title(members), len(members), _causes(failures_among(members)))
        for task_id, members in grouped(rows, lambda row: row["task_id"]).items()
    ]
    kinds = (dict.fromkeys(event["kind"] for event in row["events"] or ()) for row in rows)
    return Breakdown(
        policy=rows[0]["policy"],
        condition=rows[0]["condition"],
        suite=rows[0]["suite"],
        episodes=len(rows),
        scored=len(failures) + sum(row["status"] == "success" for row in rows),
        failures=len(failures),
        progress=fmean(progress) if progress else None,
        settled=len(settled),
        unsettled=[row["episode_id"] for row in settled if not row["success_after_settling"]],
        causes=_causes(failures),
        tasks=[task for task in tasks if task.causes],
        events=dict(Counter(str(kind) for each in kinds for kind in each).most_common()),
    )


def _causes(failures: Sequence[Row]) -> list[CauseCount]:
    counts = [
        CauseCount(cause, MEANINGS.get(cause, ""), len(rows), [*map(Example.of, rows[:_EXAMPLES])])
        for cause, rows in grouped(failures, cause_of).items()
    ]
    return sorted(counts, key=lambda each: (-each.count, each.cause))


def _faults(rows: Sequence[Row]) -> list[FaultCount]:
    flagged: dict[str, list[str]] = defaultdict(list)
    for row in rows:
        for fault in row["harness_faults"] or ():
            flagged[str(fault)].append(row["episode_id"])
    return [
        FaultCount(
            rows[0]["policy"],
            fault,
            ADVICE.get(fault, ""),
            len(ids),
            len(rows),
            is_systematic(fault, len(ids), len(rows)),
            ids[:_EXAMPLES],
        )
        for fault, ids in sorted(flagged.items(), key=lambda item: -len(item[1]))
    ]
