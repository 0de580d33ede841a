"""Success rates with exact intervals, by policy, suite and task."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from scipy.special import betaincinv

from orch.analyse.counted import counted_episodes, counted_tasks, unread_episodes
from orch.analyse.repeats import Repeats
from orch.store.manifest import Manifest
from orch.store.reader import Run

CONFIDENCE = 0.95
# The manifest's section for a sweep that was allowed to stop early, whether or not it did.
EARLY_STOPPING = "early_stopping"
_PLACE = ("policy", "condition", "suite", "task_id")
_COLUMNS = (*_PLACE, "task_name", "status", "error", "start_hash", "trajectory_hash")

Place = tuple[str, str, str, int]


def exact_interval(
    successes: int, trials: int, confidence: float = CONFIDENCE
) -> tuple[float, float]:
    """Clopper-Pearson, which covers at least as often as it says, at any rate and size."""
    tail, failures = (1 - confidence) / 2, trials - successes
    low = betaincinv(successes, failures + 1, tail) if successes else 0.0
    high = betaincinv(successes + 1, failures, 1 - tail) if failures else 1.0
    return float(low), float(high)


@dataclass(frozen=True)
class Tally:
    successes: int = 0
    failures: int = 0
    errors: int = 0
    void: int = 0
    unknown: int = 0
    # An exact copy of another episode of the task, so not a further sample.
    repeats: int = 0
    # Planned, but not stored.
    missing: int = 0

    @property
    def scored(self) -> int:
        return self.successes + self.failures

    @property
    def rate(self) -> float | None:
        return self.successes / self.scored if self.scored else None

    @property
    def interval(self) -> tuple[float, float]:
        return exact_interval(self.successes, self.scored)

    @property
    def bounds(self) -> tuple[float, float]:
        """The rate if every error and missing episode were a failure, and if all were successes."""
        open_ = self.errors + self.missing
        total = self.scored + open_
        return (self.successes / total, (self.successes + open_) / total) if total else (0.0, 1.0)

    def to_dict(self) -> dict[str, Any]:
        return vars(self) | {"rate": self.rate, "interval": self.interval, "bounds": self.bounds}


class AnytimeTally(Tally):
    """Of a sweep whose length depends on its outcomes."""

    @property
    def interval(self) -> tuple[float, float]:
        from orch.analyse.sequential import anytime_rate_interval  # slow to import

        return anytime_rate_interval(self.successes, self.scored)


def total(tallies: Iterable[Tally]) -> Tally:
    sums: Counter[str] = Counter()
    kind = Tally
    for tally in tallies:
        sums.update(vars(tally))
        kind = type(tally)
    return kind(**sums)


@dataclass(frozen=True)
class TaskScore:
    task_id: int
    name: str
    tally: Tally


@dataclass(frozen=True)
class Score:
    """One policy on one suite under one condition."""

    policy: str
    condition: str
    suite: str
    privileged: bool
    tasks: tuple[TaskScore, ...]

    @property
    def tally(self) -> Tally:
        return total(task.tally for task in self.tasks)

    def to_dict(self) -> dict[str, Any]:
        tasks = [{"task_id": t.task_id, "name": t.name, **t.tally.to_dict()} for t in self.tasks]
        return vars(self) | self.tally.to_dict() | {"tasks": tasks}


@dataclass(frozen=True)
class Summary:
    path: Path
    manifest: Manifest
    scores: tuple[Score, ...]
    # How many episodes each error ended.
    errors: Mapping[str, int]
    # Of a dataset whose ingest was cut short. They belong to no score.
    unread: int = 0

    @property
    def tally(self) -> Tally:
        return total([Tally(missing=self.unread), *(score.tally for score in self.scores)])

    @property
    def complete(self) -> bool:
        """Every planned episode is stored, and none is an error."""
        return not (self.tally.errors or self.tally.missing)

    def to_dict(self) -> dict[str, Any]:
        return {
            "run": str(self.path),
            "complete": self.complete,
            "scores": [score.to_dict() for score in self.scores],
            "errors": dict(self.errors),
            "unread": self.unread,
        }


_COUNTED_AS = {"success": "successes", "failure": "failures", "error": "errors"}


def summarise(run: Run) -> Summary:
    """From the stored rows, never from what a sweep believes that it wrote."""
    counts, names = _planned(run.manifest)
    errors: Counter[str] = Counter()
    repeats: dict[tuple[str, str], Repeats] = defaultdict(Repeats)
    repeated: list[tuple[Place, str]] = []
    columns = counted_episodes(run, _COLUMNS).select(_COLUMNS).to_pydict().values()
    for *key, name, status, error, start, trajectory in zip(*columns, strict=True):
        place: Place = tuple(key)
        names.setdefault(place, name or "")
        counted_as = _COUNTED_AS.get(status, status)
        counts[place][counted_as] += 1
        counts[place]["missing"] = max(counts[place]["missing"] - 1, 0)
        if status == "error":
            errors[error] += 1
        elif trajectory and repeats[place[:2]].add((place, start), (trajectory, status)):
            repeated.append((place, counted_as))
    for place, counted_as in repeated:
        if repeats[place[:2]].are_copies:
            counts[place].update({counted_as: -1, "repeats": 1})
    scores = _scores(run.manifest, counts, names)
    return Summary(run.path, run.manifest, scores, dict(errors.most_common()), unread_episodes(run))


def rate_interval(manifest: Manifest, successes: int, trials: int) -> tuple[float, float]:
    return _tally_type(manifest)(successes, trials - successes).interval


def _tally_type(manifest: Manifest) -> type[Tally]:
    return AnytimeTally if EARLY_STOPPING in manifest.sections else Tally


def _planned(manifest: Manifest) -> tuple[dict[Place, Counter[str]], dict[Place, str]]:
    counts: dict[Place, Counter[str]] = defaultdict(Counter)
    names: dict[Place, str] = {}
    if (plan := manifest.plan) is None:
        return counts, names
    for policy in plan.policies:
        for condition in plan.conditions:
            for task in counted_tasks(manifest):
                place = (policy, condition, task.suite, task.task_id)
                counts[place]["missing"] = task.episodes
                names[place] = task.instruction or task.name
    return counts, names


def _scores(
    manifest: Manifest, counts: Mapping[Place, Counter[str]], names: Mapping[Place, str]
) -> tuple[Score, ...]:
    tasks: dict[tuple[str, str, str], list[TaskScore]] = defaultdict(list)
    for place, count in counts.items():
        tasks[place[:3]].append(TaskScore(place[3], names[place], _tally_type(manifest)(**count)))
    return tuple(
        Score(*key, manifest.policy_description(key[0]).privileged, tuple(scores))
        for key, scores in tasks.items()
    )
