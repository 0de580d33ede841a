"""Finds, for each start, the episode of the base and the episode of the candidate."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from orch.analyse.counted import counted_tasks, unread_episodes
from orch.analyse.labels import labelled_rows
from orch.analyse.paired import PairCounts
from orch.analyse.repeats import Repeats
from orch.plan.episodes import TRUE_TEXT
from orch.progress import Progress
from orch.store.reader import Run

# Why a start gives no pair.
ERROR = "ended in an error"
NOT_RUN = "did not run"
ONE_SIDED = "planned for one policy only"
OTHER_START = "began from different states"
UNKNOWN = "nobody could judge"
VOID = "void"


class Start(NamedTuple):
    suite: str
    task: int | str  # a scenario goes by its name, since its place in a file means nothing
    init_index: int


class Row(NamedTuple):
    """The columns of an episode that a comparison reads."""

    episode_id: str
    suite: str
    task_id: int
    init_index: int
    task_name: str | None
    status: str
    start_hash: str | None
    trajectory_hash: str | None
    terminal_failure: str | None
    failure_step: int | None
    num_steps: int
    progress: float | None
    total_reward: float | None
    mean_latency_ms: float | None
    metadata_json: str | None

    @property
    def task(self) -> tuple[str, int]:
        return self.suite, self.task_id

    @property
    def succeeded(self) -> bool:
        return self.status == "success"


class Ruling(NamedTuple):
    """A verdict on a stored episode that stands in for its own."""

    status: str
    terminal_failure: str | None
    failure_step: int | None


@dataclass(frozen=True)
class Side:
    """One policy's episodes in one run, under one condition."""

    run: Run
    policy: str
    name: str  # the policy's, with the run's where that alone would be ambiguous
    condition: str = TRUE_TEXT
    rulings: Mapping[str, Ruling] | None = None

    @property
    def privileged(self) -> bool:
        return self.run.manifest.policy_description(self.policy).privileged

    @cached_property
    def rows(self) -> dict[Start, Row | None]:
        """Every start that counts, with None where its episode is missing."""
        rows: dict[Start, Row | None] = dict.fromkeys(self._planned())
        columns = [*Row._fields, "condition"]
        for stored in labelled_rows(self.run, columns, Progress(), policy=self.policy):
            if (stored.pop("condition") or TRUE_TEXT) != self.condition:
                continue
            row = Row(**stored)
            ruling = (self.rulings or {}).get(row.episode_id)
            rows[self.start_of(row)] = row._replace(**ruling._asdict()) if ruling else row
        return rows

    def start_of(self, row: Row) -> Start:
        return self._start(row.suite, row.task_id, row.task_name, row.init_index)

    def _planned(self) -> list[Start]:
        return [
            self._start(task.suite, task.task_id, task.name, index)
            for task in counted_tasks(self.run.manifest)
            for index in task.init_indices
        ]

    def _start(self, suite: str, task_id: int, name: str | None, init_index: int) -> Start:
        by_name = self.run.manifest.kind == "scenarios"
        return Start(suite, str(name) if by_name else task_id, init_index)


class Pair(NamedTuple):
    base: Row
    candidate: Row


@dataclass(frozen=True)
class Pairing:
    # Both ran to their end from one start, whether or not anybody could judge them.
    played: list[Pair]
    # How many starts gave no judged pair, for each reason.
    unpaired: Counter[str]
    # Left out of `played`, as exact copies of a pair that is there.
    copies: int
    # Those that are known, of the starts that resuming may yet give a pair.
    open_starts: list[Start]

    @cached_property
    def judged(self) -> list[Pair]:
        return [pair for pair in self.played if obstacle(*pair) is None]

    @cached_property
    def counts(self) -> PairCounts:
        return count(self.judged)

    @property
    def open(self) -> int:
        return self.unpaired[ERROR] + self.unpaired[NOT_RUN]


def count(pairs: list[Pair]) -> PairCounts:
    return PairCounts.of((base.succeeded, candidate.succeeded) for base, candidate in pairs)


def pair_up(base: Side, candidate: Side) -> Pairing:
    unpaired: Counter[str] = Counter()
    played: list[tuple[Pair, bool]] = []
    repeats, open_starts = Repeats(), []
    for start in base.rows | candidate.rows:
        first, second = base.rows.get(start), candidate.rows.get(start)
        planned = start in base.rows and start in candidate.rows
        reason = obstacle(first, second) if planned else ONE_SIDED
        if reason is not None:
            unpaired[reason] += 1
        if reason in (ERROR, NOT_RUN):
            open_starts.append(start)
        if first and second and reason in (None, UNKNOWN):
            pair = Pair(first, second)
            played.append((pair, is_repeat(pair, repeats)))
    if unread := max(unread_episodes(side.run) for side in (base, candidate)):
        unpaired[NOT_RUN] += unread
    kept = [pair for pair, repeat in played if not (repeat and repeats.are_copies)]
    return Pairing(kept, unpaired, len(played) - len(kept), open_starts)


def is_repeat(pair: Pair, repeats: Repeats) -> bool:
    """A real robot's starts have no hash, and each trial is a sample of its own."""
    base = pair.base
    ending = tuple((row.trajectory_hash, row.status) for row in pair)
    return bool(base.start_hash) and repeats.add(
        (base.suite, base.task_id, base.start_hash), ending
    )


def obstacle(base: Row | None, candidate: Row | None) -> str | None:
    if base is None or candidate is None:
        return NOT_RUN
    for status, reason in (("error", ERROR), ("void", VOID)):
        if status in (base.status, candidate.status):
            return reason
    if base.start_hash != candidate.start_hash:
        return OTHER_START
    return UNKNOWN if "unknown" in (base.status, candidate.status) else None
