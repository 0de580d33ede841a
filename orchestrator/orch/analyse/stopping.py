"""Ends a sweep of two policies as soon as one is shown to be better.

A round is one start of every task. Rounds are judged whole and in the planned order, so the
decision depends neither on which episodes finish first nor on which tasks come first.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any

from orch.analyse.paired import PairCounts
from orch.analyse.pairing import ERROR, Pair, Row, is_repeat, obstacle
from orch.analyse.rates import CONFIDENCE, EARLY_STOPPING
from orch.analyse.repeats import Repeats
from orch.analyse.verdict import Evidence
from orch.plan.episodes import Episode, Plan
from orch.store.manifest import Json
from orch.store.reader import Run
from orch_common.errors import BadInputError

# For `Manifest.sections`: it makes every later comparison of the run anytime-valid.
SECTIONS: dict[str, Json] = {EARLY_STOPPING: {"confidence": CONFIDENCE}}


def require_stoppable(plan: Plan) -> None:
    if len(plan.policies) != 2 or len(plan.conditions) != 1:
        raise BadInputError("--stop-early needs exactly two policies, under one condition.")
    if len({task.init_indices for task in plan.tasks}) > 1:
        raise BadInputError("--stop-early needs as many episodes of each task; give --episodes.")


class EarlyStop:
    def __init__(self, plan: Plan) -> None:
        require_stoppable(plan)
        self._plan = plan
        self._waiting: dict[int, dict[tuple[str, str, int], Row]] = defaultdict(dict)
        self._rounds = self._errors = 0
        self._repeats = Repeats()
        self._all = self._distinct = PairCounts()
        # For `Manifest.stopped_early`, once there is a verdict.
        self.decision: Json | None = None

    def order(self, episodes: Iterable[Episode]) -> list[Episode]:
        """Round by round, and otherwise as given. They must start in this order."""
        return sorted(episodes, key=lambda episode: episode.init_index)

    def observe_stored(self, run: Run) -> None:
        for row in run.episodes([*Row._fields, "policy"]).to_pylist():
            self.observe(row)

    def observe(self, row: Mapping[str, Any]) -> None:
        """An episode's row, in any order."""
        kept = Row._make(row.get(name) for name in Row._fields)
        self._waiting[kept.init_index][row["policy"], kept.suite, kept.task_id] = kept
        tasks = self._plan.tasks
        while self.decision is None:
            index = tasks[0].first_episode + self._rounds
            if len(self._waiting[index]) < 2 * len(tasks):
                return
            rows = self._waiting.pop(index)
            for task in tasks:
                self._add(Pair(*(rows[p, task.suite, task.task_id] for p in self._plan.policies)))
            self._rounds += 1
            self._judge()

    def _add(self, pair: Pair) -> None:
        reason = obstacle(*pair)
        self._errors += reason == ERROR
        if reason is None:
            one = PairCounts.of([(pair.base.succeeded, pair.candidate.succeeded)])
            self._all += one
            if not is_repeat(pair, self._repeats):
                self._distinct += one

    def _judge(self) -> None:
        counts = self._distinct if self._repeats.are_copies else self._all
        evidence = Evidence(counts, anytime=True, open=self._errors)
        if evidence.verdict != "cannot tell":
            self.decision = {
                "rounds": self._rounds,
                "verdict": evidence.verdict,
                **evidence.to_dict(),
            }
