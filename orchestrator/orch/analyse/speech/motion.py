"""How far each episode's actions lie from a reference's."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from orch.analyse.signals import as_array, even_entries
from orch.plan.episodes import CONTROLS, TRUE_TEXT
from orch.speech.words import words
from orch.store.reader import Run
from orch_common.errors import unknown_name
from orch_common.values import Vector

# A policy of the run, demonstrations, or None for each policy itself. A policy has the true text.
Reference = str | Sequence[Run] | None

_ROWS_AT_ONCE = 32
_START = ("suite", "task_id", "init_index")
_COLUMNS = ("episode_id", "policy", "condition", "instruction", "trajectory_hash", *_START)


class Distance(NamedTuple):
    mse: float  # over the shorter of the two
    dtw: float  # the cheapest alignment's summed Euclidean distance, over the sum of the lengths


def distance(actions: Vector, reference: Vector) -> Distance:
    if np.array_equal(actions, reference):
        return Distance(0.0, 0.0)
    shorter, longer = sorted((actions, reference), key=len)
    mse = np.square(shorter - longer[: len(shorter)]).mean()
    return Distance(float(mse), _warping_cost(shorter, longer) / (len(shorter) + len(longer)))


def _warping_cost(rows: Vector, columns: Vector) -> float:
    # Entry j + 1 is the cheapest way to column j of the latest row.
    best = np.concatenate([[0.0], np.full(len(columns), np.inf)])
    for first in range(0, len(rows), _ROWS_AT_ONCE):
        apart = rows[first : first + _ROWS_AT_ONCE, None] - columns
        costs = np.sqrt(np.einsum("ijk,ijk->ij", apart, apart))
        totals = np.cumsum(costs, axis=1)
        for entering, along in zip(costs - totals, totals, strict=True):
            entering += np.minimum(best[1:], best[:-1])
            best[0], best[1:] = np.inf, along + np.minimum.accumulate(entering)
    return float(best[-1])


def distances(run: Run, reference: Reference) -> dict[str, Distance]:
    """By episode. One is left out if it has no reference with actions of its size."""
    references = _References(run, reference)
    known: dict[tuple[str, int], Distance] = {}
    found = {}
    for row, actions in _actions(run, "true_instruction"):
        theirs = references.of(row)
        if row["condition"] in CONTROLS or theirs is None or theirs.shape[1] != actions.shape[1]:
            continue
        key = row["trajectory_hash"] or row["episode_id"], id(theirs)
        if key not in known:
            known[key] = distance(actions, theirs)
        found[row["episode_id"]] = known[key]
    return found


class _References:
    def __init__(self, run: Run, reference: Reference) -> None:
        self._reference = reference
        self._actions: dict[object, Vector] = {}
        if isinstance(reference, str) and reference not in run.manifest.policies:
            raise unknown_name("policy", reference, run.manifest.policies)
        if reference is None or isinstance(reference, str):
            for row, actions in _actions(run):
                if row["condition"] == TRUE_TEXT and reference in (None, row["policy"]):
                    self._actions[row["policy"], _start(row)] = actions
            return
        for row, actions in (each for shown in reference for each in _actions(shown)):
            if row["condition"] in (None, TRUE_TEXT):
                said = words(row["instruction"] or "")
                self._actions.setdefault((said, _start(row)), actions)
                self._actions.setdefault((said, None), actions)

    def of(self, row: dict[str, Any]) -> Vector | None:
        """A demonstration is the one from the same start, or else the instruction's first."""
        if self._reference is None or isinstance(self._reference, str):
            return self._actions.get((self._reference or row["policy"], _start(row)))
        said = words(row["true_instruction"])
        return self._actions.get((said, _start(row)), self._actions.get((said, None)))


def _start(row: dict[str, Any]) -> tuple[Any, ...]:
    return tuple(row[name] for name in _START)


def _actions(run: Run, *more_columns: str) -> Iterator[tuple[dict[str, Any], Vector]]:
    for episode in run.each_episode([*_COLUMNS, *more_columns], ["action"]):
        steps = len(episode.steps)
        if steps and (flat := even_entries(episode.steps["action"].combine_chunks())) is not None:
            yield episode.row, as_array(flat).reshape(steps, -1).copy()
