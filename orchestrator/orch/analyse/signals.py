"""An episode's stored columns as arrays. Any of them may be missing.

An episode of n steps has n + 1 instants: the one before each action, and the last.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from orch.store.schema import StoredEpisode
from orch_common import panda
from orch_common.v1 import common_pb2, sim_pb2
from orch_common.values import Vector

Mask = NDArray[np.bool_]

STEP_COLUMNS = ("state", "action", "objects", "joints", "contacts", "goals", "frames")
_ASSUMED_HZ = 10.0


@dataclass(frozen=True)
class Conventions:
    """What a source says that its numbers mean."""

    control_hz: float
    # The state is the Panda's: hand position, rotation and two fingers.
    panda_state: bool
    hand_delta: bool = False
    # The lowest and highest value of each element of an action.
    limits: tuple[Vector, Vector] | None = None
    gripper: int | None = None
    high_closes: bool = True

    @classmethod
    def of_sim(cls, sim: sim_pb2.SimDescription) -> Self:
        low, high = np.array(sim.action.low), np.array(sim.action.high)
        bounded = len(low) == len(high) > 0 and np.isfinite(high - low).all() and all(high > low)
        return cls(
            control_hz=sim.control_hz or _ASSUMED_HZ,
            panda_state=sim.state.names == panda.STATE.names,
            hand_delta=sim.action.kind == common_pb2.ACTION_KIND_HAND_DELTA,
            limits=(low, high) if bounded else None,
            gripper=-1 if sim.action.gripper else None,
            high_closes=sim.action.gripper == common_pb2.GRIPPER_HIGH_CLOSES,
        )

    @classmethod
    def of_dataset(cls, row: Mapping[str, Any]) -> Self:
        gripper: Mapping[str, Any] = next(iter(row.get("grippers") or ()), {})
        return cls(
            control_hz=row.get("control_hz") or _ASSUMED_HZ,
            panda_state=row.get("state_names") == list(panda.STATE.names),
            gripper=None if gripper.get("high_closes") is None else gripper["index"],
            high_closes=bool(gripper.get("high_closes")),
        )


class Goal(NamedTuple):
    predicate: str
    arguments: list[str]
    met: Mask

    def __str__(self) -> str:
        return f"{self.predicate}({', '.join(self.arguments)})"


class Signals:
    def __init__(self, episode: StoredEpisode, conventions: Conventions) -> None:
        self.row, self.conventions, self._steps = episode.row, conventions, episode.steps
        # The last instant, which is also the number of steps.
        self.last: int = max(len(episode.steps), self.row.get("num_steps") or 0)

    def steps_in(self, seconds: float) -> int:
        return max(round(seconds * self.conventions.control_hz), 1)

    def by_step(self, name: str) -> pa.Array | None:
        if name not in self._steps.column_names or self._steps[name].null_count == self.last:
            return None
        return self._steps[name].combine_chunks()

    def by_instant(self, name: str) -> pa.Array | None:
        """The last step stands in for the last instant where the source has none."""
        if (column := self.by_step(name)) is None:
            return None
        final = self.row.get(f"final_{name}")
        end = column[-1:] if final is None else pa.array([final], column.type)
        return pa.concat_arrays([column, end])

    @cached_property
    def actions(self) -> Vector | None:
        return _matrix(self.by_step("action"))

    @cached_property
    def states(self) -> Vector | None:
        return _matrix(self.by_instant("state"))

    @cached_property
    def panda_states(self) -> Vector | None:
        states = self.states if self.conventions.panda_state else None
        return states if states is not None and states.shape[1] == len(panda.STATE.names) else None

    @cached_property
    def opening(self) -> Vector | None:
        """Metres between the fingers."""
        return None if (states := self.panda_states) is None else abs(states[:, 6] - states[:, 7])

    @cached_property
    def efforts(self) -> Vector | None:
        """The actions, scaled so that their range is -1 to 1."""
        if self.conventions.limits is None or (actions := self.actions) is None:
            return None
        low, high = self.conventions.limits
        return (2 * actions - low - high) / (high - low) if actions.shape[1] == len(low) else None

    @cached_property
    def grip(self) -> Vector | None:
        """1 where the gripper is told to close, -1 to open, and 0 to stay as it is."""
        if (command := self._gripper_command()) is None:
            return None
        return np.sign(np.append(command, command[-1])) * (
            1 if self.conventions.high_closes else -1
        )

    @cached_property
    def closed(self) -> Mask | None:
        """Whether it was last told to close."""
        if (grip := self.grip) is None:
            return None
        closed: Mask = grip[np.maximum.accumulate(np.arange(len(grip)) * (grip != 0))] > 0
        return closed

    @cached_property
    def goals(self) -> list[Goal]:
        if (entries := even_entries(self.by_instant("goals"))) is None:
            return []
        met = as_array(entries.field("met").fill_null(False)).reshape(self.last + 1, -1)
        return [
            Goal(goal["predicate"], goal["arguments"], met[:, index])
            for index, goal in enumerate(entries[: met.shape[1]].to_pylist())
        ]

    def _gripper_command(self) -> Vector | None:
        """Centred on zero. Without stated limits, the range that the episode uses stands in."""
        index = self.conventions.gripper
        if index is None or (actions := self.actions) is None or index >= actions.shape[1]:
            return None
        if (efforts := self.efforts) is not None:
            return np.nan_to_num(efforts[:, index])
        known = actions[np.isfinite(actions[:, index]), index]
        if not len(known) or np.ptp(known) <= abs(known).max() / 4:
            return None
        centred: Vector = np.nan_to_num(actions[:, index] - (known.min() + known.max()) / 2)
        return centred


def as_array(values: pa.Array) -> NDArray[Any]:
    array: NDArray[Any] = values.to_numpy(zero_copy_only=False)
    return array


def even_entries(lists: pa.Array | None) -> pa.Array | None:
    """All entries of a column of lists, provided that every list has equally many."""
    if lists is None or lists.null_count:
        return None
    lengths = as_array(pc.list_value_length(lists))
    return lists.flatten() if lengths[0] and (lengths == lengths[0]).all() else None


def spans(mask: Mask, shortest: int = 1, gap: int = 0) -> list[tuple[int, int]]:
    """The start and end of each run of True, where up to `gap` of False do not end a run."""
    edges: Sequence[int] = np.flatnonzero(np.diff(mask, prepend=False, append=False)).tolist()
    found: list[tuple[int, int]] = []
    for start, end in zip(edges[::2], edges[1::2], strict=True):
        if found and start - found[-1][1] <= gap:
            start = found.pop()[0]
        found.append((start, end))
    return [(start, end) for start, end in found if end - start >= shortest]


def first(mask: Mask, start: int = 0) -> int | None:
    rest = mask[start:]
    return start + int(rest.argmax()) if rest.any() else None


def lengths(vectors: Vector) -> Vector:
    norms: Vector = np.sqrt(np.square(vectors).sum(axis=-1))
    return norms


def _matrix(vectors: pa.Array | None) -> Vector | None:
    """A row of NaN stands for a missing vector. None if they differ in size."""
    if vectors is None or (entries := even_entries(vectors.drop_null())) is None:
        return None
    given = as_array(entries).astype(np.float64).reshape(len(vectors) - vectors.null_count, -1)
    matrix = np.full((len(vectors), given.shape[1]), np.nan)
    matrix[as_array(vectors.is_valid())] = np.where(np.isfinite(given), given, np.nan)
    return matrix
