"""The results of a scenario run's episodes. Their steps stay on disk until they are read."""

import itertools
import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from orch.analyse.rules import RuleResult
from orch.analyse.steplog import StepRecord, Traces
from orch.sdk.criteria import UNSAFE_FORWARD
from orch.store.reader import Run
from orch.store.steps import StepReader
from orch_common.values import to_json

_STEP_COLUMNS = ("state_json", "action", "action_json", "done", "debug_json", "info_json")
_ROW_COLUMNS = (
    *("episode_id", "policy", "task_id", "task_name", "init_index", "success", "error"),
    *("num_steps", "terminal_failure", "failure_step", "final_state_json", "metadata_json"),
)


class StoredLog(Sequence[StepRecord]):
    def __init__(self, reader: StepReader, row: Mapping[str, Any]) -> None:
        self._reader, self._id, self._length = reader, row["episode_id"], row["num_steps"]
        self._names, self._final = (row["task_name"], row["policy"]), row["final_state_json"]

    def __len__(self) -> int:
        return int(self._length)

    def __iter__(self) -> Iterator[StepRecord]:
        return map(_record, self.lines())

    def __getitem__(self, index: Any) -> Any:
        step = range(len(self))[index]
        if isinstance(step, range):
            return [self[each] for each in step]
        return _record(next(self.lines(step, 2)))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and list(self) == list(other)

    def __repr__(self) -> str:
        return f"<{len(self)} steps of {self._id}>"

    def lines(self, first: int = 0, count: int | None = None) -> Iterator[str]:
        """Each step as a JSON object, put together from the stored JSON without parsing it."""
        keys = ("episode_id", "scenario_name", "policy_version")
        names = to_json(dict(zip(keys, (self._id, *self._names), strict=True)))[:-1]
        rows = itertools.chain.from_iterable(
            zip(*(column.to_pylist() for column in piece.columns), strict=True)
            for piece in self._reader.pieces(self._id, first, count)
        )
        steps = itertools.pairwise(itertools.chain(rows, [(self._final,)]))
        for step, (row, following) in enumerate(steps, first):
            state, vector, action, done, debug, info = row
            yield (
                f'{names},"step":{step},"state":{state},"action":{action or to_json(vector)},'
                f'"next_state":{following[0]},"is_terminal":{"true" if done else "false"},'
                f'"debug_info":{debug or "{}"},{info[1:]}'
            )


def _record(line: str) -> StepRecord:
    return StepRecord(**json.loads(line))


@dataclass(frozen=True)
class EpisodeResult(Traces):
    episode_id: str
    scenario_name: str
    policy_version: str
    success: bool | None  # None after an error, which is not a failure
    terminal_outcome: str
    failure_label: str
    steps: int
    logs: StoredLog
    rule_results: list[RuleResult]
    first_failure_step: int | None
    scenario_metadata: dict[str, Any]
    error: str | None
    repeat: int
    # The stored form of `analyse.steplog.Digest`.
    digest: dict[str, dict[str, Any]] = field(repr=False)

    @property
    def collision_count(self) -> int:
        return int(self.digest["failures"].get("collision", 0))

    @property
    def stuck_count(self) -> int:
        return int(self.digest["failures"].get("stuck", 0))

    @property
    def unsafe_action_count(self) -> int:
        return int(any(each.name == UNSAFE_FORWARD for each in self.failed_rules))

    @property
    def failed_rules(self) -> list[RuleResult]:
        return [result for result in self.rule_results if not result.passed]

    def without_logs(self) -> dict[str, Any]:
        fields = {key: value for key, value in vars(self).items() if key not in ("logs", "digest")}
        return fields | {"rule_results": [dict(vars(each)) for each in self.rule_results]}

    def to_dict(self) -> dict[str, Any]:
        return self.without_logs() | {"logs": [json.loads(line) for line in self.logs.lines()]}


def read_episodes(run: Run) -> list[EpisodeResult]:
    """In the order in which they ran."""
    assert run.manifest.plan is not None
    reader, policies = StepReader(run, _STEP_COLUMNS), run.manifest.plan.policies
    rows = run.episodes(_ROW_COLUMNS).to_pylist()
    rows.sort(key=lambda row: (policies.index(row["policy"]), row["task_id"], row["init_index"]))
    return [_result(row, StoredLog(reader, row)) for row in rows]


def _result(row: Mapping[str, Any], logs: StoredLog) -> EpisodeResult:
    metadata = json.loads(row["metadata_json"])
    return EpisodeResult(
        row["episode_id"],
        row["task_name"],
        row["policy"],
        row["success"],
        metadata["terminal_outcome"],
        row["terminal_failure"] or "",
        row["num_steps"],
        logs,
        [RuleResult(**each) for each in metadata["rule_results"]],
        row["failure_step"],
        metadata["scenario_metadata"],
        row["error"],
        row["init_index"],
        metadata["digest"],
    )
