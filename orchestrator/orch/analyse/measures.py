"""Continuous measures of paired episodes, such as steps and latency, and how they shifted."""

import json
import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from orch.analyse.paired import Interval, holm, paired_bootstrap
from orch.analyse.pairing import Pair, Row

# Below this, a policy's latency is the clock's noise.
_LEAST_LATENCY_MS = 0.1
_LATENCY = "latency (ms)"
# Left out where they are just 1 for a success and 0 for a failure.
_OFTEN_SUCCESS = ("return", "progress")


@dataclass(frozen=True)
class Shift:
    measure: str
    pairs: int
    base: float
    candidate: float
    difference: float
    # None where every pair differs alike, which shows nothing of the spread.
    interval: Interval | None
    p_value: float
    adjusted_p_value: float


def measures(row: Row) -> dict[str, float]:
    found = {
        "steps to success": row.num_steps if row.succeeded else None,
        "progress": row.progress,
        "return": row.total_reward,
        _LATENCY: row.mean_latency_ms,
        **{f"mean {name}": mean for name, mean in _metric_means(row)},
    }
    return {name: x for name, x in found.items() if x is not None and math.isfinite(x)}


def shifts(groups: Sequence[Sequence[Pair]]) -> list[list[Shift]]:
    """For each group of pairs. The p-values are adjusted over all groups and measures."""
    tests = [
        (number, name, values, paired_bootstrap(values[:, 1] - values[:, 0]))
        for number, pairs in enumerate(groups)
        for name, values in _paired_values(pairs).items()
    ]
    found: list[list[Shift]] = [[] for _ in groups]
    adjusted = holm([test.p_value for *_, test in tests])
    for (number, name, values, test), p_value in zip(tests, adjusted, strict=True):
        before, after = map(float, values.mean(0))
        interval = test.interval if test.interval[0] < test.interval[1] else None
        found[number].append(
            Shift(name, len(values), before, after, test.mean, interval, test.p_value, p_value)
        )
    return found


def _paired_values(pairs: Sequence[Pair]) -> dict[str, NDArray[np.float64]]:
    if len(pairs) < 2:
        return {}
    values, beyond_success = defaultdict(list), set()
    for pair in pairs:
        before, after = map(measures, pair)
        for name in filter(after.__contains__, before):
            values[name].append(both := (before[name], after[name]))
            if name not in _OFTEN_SUCCESS or both != (
                pair.base.succeeded,
                pair.candidate.succeeded,
            ):
                beyond_success.add(name)
    arrays = {name: np.array(each, np.float64) for name, each in values.items()}
    return {
        name: each for name, each in arrays.items() if name in beyond_success and _tells(name, each)
    }


def _tells(name: str, values: NDArray[np.float64]) -> bool:
    if name == _LATENCY and values.mean(0).max() < _LEAST_LATENCY_MS:
        return False
    return len(values) > 1 and bool(values.any())


def _metric_means(row: Row) -> Iterator[tuple[str, float]]:
    """Of the metrics that an SDK environment reported."""
    metadata = json.loads(row.metadata_json or "{}")
    for name, metric in metadata.get("digest", {}).get("metrics", {}).items():
        # A total that is not finite is stored as null.
        if metric["count"] and metric["total"] is not None:
            yield name, metric["total"] / metric["count"]
