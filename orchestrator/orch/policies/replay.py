"""Plays recorded actions back, open loop, and holds the last one once they run out."""

import hashlib
import json
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.dataset

from orch_common.errors import BadInputError, unknown_name
from orch_common.interfaces import Policy, PolicyEpisode
from orch_common.records import Chunk, Observation
from orch_common.v1 import common_pb2, policy_pb2
from orch_common.values import Vector

_KEY = ["suite", "task_id", "init_index"]
_COLUMNS = pa.schema(
    [
        ("suite", pa.string()),
        ("task_id", pa.int64()),
        ("init_index", pa.int64()),
        ("step", pa.int64()),
        ("action", pa.list_(pa.float64())),
    ]
)
# Nothing is observed, so long chunks only save round trips.
_CHUNK = 64

Recordings = dict[tuple[str, int, int], Vector]


class ReplayPolicy(Policy):
    """`source` is a run or a parquet file; `policy` and `condition` choose among its episodes."""

    def __init__(
        self, source: Path, policy: str | None = None, condition: str | None = None
    ) -> None:
        self._source = source
        try:
            steps = _read(source, {"policy": policy, "condition": condition})
        except (OSError, json.JSONDecodeError, pa.ArrowException) as error:
            raise BadInputError(f"Cannot read actions from {source}: {error}") from None
        self._recordings = _split(steps, source)

    def describe(self) -> policy_pb2.PolicyDescription:
        content = hashlib.sha256()
        for key, actions in self._recordings.items():
            content.update(repr(key).encode() + actions.tobytes())
        return policy_pb2.PolicyDescription(
            identity=common_pb2.Identity(name="replay", checkpoint=content.hexdigest()[:16]),
            suites=sorted({suite for suite, _, _ in self._recordings}),
            deterministic=True,
        )

    def start(self, start: policy_pb2.Start) -> PolicyEpisode:
        actions = self._recordings.get((start.suite, start.task_id, start.init_index))
        if actions is None:
            raise BadInputError(
                f"{self._source} has no recording of {start.suite} task {start.task_id}, "
                f"initial state {start.init_index}."
            )
        return _ReplayEpisode(actions)


class _ReplayEpisode(PolicyEpisode):
    def __init__(self, actions: Vector) -> None:
        self._actions = actions
        self._step = 0

    def act(self, observation: Observation) -> Chunk:
        steps = np.arange(self._step, self._step + _CHUNK)
        self._step += _CHUNK
        return Chunk(list(self._actions.take(steps, axis=0, mode="clip")))


def _read(source: Path, choices: dict[str, str | None]) -> pa.Table:
    if not source.exists():
        raise BadInputError(f"There is no run or parquet file at {source}.")
    if (manifest := source / "manifest.json").is_file():
        _require_rollouts(manifest)
    dataset = pyarrow.dataset.dataset(source / "steps" if source.is_dir() else source)
    if missing := [name for name in _COLUMNS.names if name not in dataset.schema.names]:
        raise BadInputError(f"{source} lacks the columns {', '.join(missing)}.")
    choices = {key: value for key, value in choices.items() if value or key in dataset.schema.names}
    steps = dataset.to_table([*_COLUMNS.names, *choices])
    for column, choice in choices.items():
        steps = _choose(steps, column, choice)
    return steps.select(_COLUMNS.names).cast(_COLUMNS)


def _require_rollouts(manifest: Path) -> None:
    if json.loads(manifest.read_bytes()).get("kind") == "dataset":
        raise BadInputError(
            f"{manifest.parent} holds demonstrations. They did not begin from the benchmark's "
            "initial states, so their actions cannot be replayed from those."
        )


def _choose(steps: pa.Table, column: str, choice: str | None) -> pa.Table:
    present = [str(each) for each in steps[column].unique().to_pylist()]
    if choice is None and len(present) > 1:
        raise BadInputError(
            f"The source holds more than one {column} ({', '.join(present)}); "
            f"choose with --policy-option {column}=NAME."
        )
    if choice is not None and choice not in present:
        raise unknown_name(column, choice, present)
    return steps if choice is None else steps.filter(pc.field(column) == choice)


def _split(steps: pa.Table, source: Path) -> Recordings:
    if not len(steps) or any(column.null_count for column in steps.columns):
        raise BadInputError(f"{source} must give {', '.join(_COLUMNS.names)} for every step.")
    steps = steps.sort_by([(name, "ascending") for name in (*_KEY, "step")])
    episodes = steps.group_by(_KEY, use_threads=False).aggregate([("step", "count")])
    recordings, offset = {}, 0
    for row in episodes.sort_by([(name, "ascending") for name in _KEY]).to_pylist():
        key, length = (row["suite"], row["task_id"], row["init_index"]), row["step_count"]
        recordings[key] = _actions(steps.slice(offset, length), f"In {source}, episode {key}")
        offset += length
    return recordings


def _actions(episode: pa.Table, place: str) -> Vector:
    if not np.array_equal(episode["step"].to_numpy(), np.arange(len(episode))):
        raise BadInputError(f"{place} must have steps 0, 1, 2 and so on, each once.")
    if len(pc.list_value_length(episode["action"]).unique()) != 1:
        raise BadInputError(f"{place} has actions of different sizes.")
    actions: Vector = pc.list_flatten(episode["action"]).to_numpy().reshape(len(episode), -1)
    return actions
