"""The first step at which two episodes from one start took different actions."""

import itertools
import json
import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from orch.store.reader import Run
from orch.store.steps import StepReader
from orch_common.errors import BadInputError

DEFAULT_TOLERANCE = 1e-6
ENDED = "<ended>"
# Most pairs part within their first steps, so actions are decoded a few at a time.
_DECODED_AT_ONCE = 16


@dataclass(frozen=True)
class Divergence:
    step: int
    # ENDED for the side that had finished by then.
    base_action: Any
    candidate_action: Any


class Actions:
    """The decoded actions of any episode of a run."""

    def __init__(self, run: Run) -> None:
        self._steps = StepReader(run, ["action", "action_json"], cache_bytes=64 << 20)

    def of(self, episode_id: str) -> Iterator[Any]:
        for piece in self._steps.pieces(episode_id):
            for batch in piece.to_batches(_DECODED_AT_ONCE):
                for vector, text in zip(*batch.to_pydict().values(), strict=True):
                    yield vector if text is None else json.loads(text)


def require_tolerance(tolerance: float) -> float:
    if not (math.isfinite(tolerance) and tolerance >= 0):
        raise BadInputError(f"The tolerance must be 0 or more, not {tolerance}.")
    return tolerance


def first_divergence(
    base: Iterable[Any], candidate: Iterable[Any], tolerance: float
) -> Divergence | None:
    for step, actions in enumerate(itertools.zip_longest(base, candidate, fillvalue=ENDED)):
        if not are_close(*actions, tolerance=tolerance):
            return Divergence(step, *actions)
    return None


def are_close(one: Any, other: Any, *, tolerance: float) -> bool:
    """For JSON values: equal, but for numbers that are at most `tolerance` apart."""
    if one == other:
        return True
    if isinstance(one, int | float) and isinstance(other, int | float):
        return abs(one - other) <= tolerance
    if isinstance(one, dict) and isinstance(other, dict) and one.keys() == other.keys():
        return all(are_close(one[key], other[key], tolerance=tolerance) for key in one)
    if isinstance(one, list) and isinstance(other, list) and len(one) == len(other):
        return all(are_close(*items, tolerance=tolerance) for items in zip(one, other, strict=True))
    return False
