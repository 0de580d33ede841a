"""Statistics for two policies, or two conditions, that were tried on the same starts."""

import bisect
import functools
import math
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import special

from orch.analyse.rates import CONFIDENCE

POWER = 0.8

_GRID = 1 << 25
_RESAMPLES = 2000
# With more units than this, resampling only finds Student's t again.
_MAX_RESAMPLED = 2000
_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(96)

Interval = tuple[float, float]


@dataclass(frozen=True)
class PairCounts:
    """Pairs by who succeeded. Differences are the candidate's rate minus the base's."""

    both: int = 0
    base_only: int = 0
    candidate_only: int = 0
    neither: int = 0

    @classmethod
    def of(cls, outcomes: Iterable[tuple[bool, bool]]) -> Self:
        """From (base succeeded, candidate succeeded) pairs."""
        seen = Counter(outcomes)
        return cls(seen[True, True], seen[True, False], seen[False, True], seen[False, False])

    def __add__(self, other: "PairCounts") -> "PairCounts":
        return PairCounts(*(vars(self)[name] + count for name, count in vars(other).items()))

    @property
    def pairs(self) -> int:
        return self.both + self.base_only + self.candidate_only + self.neither

    @property
    def base_successes(self) -> int:
        return self.both + self.base_only

    @property
    def candidate_successes(self) -> int:
        return self.both + self.candidate_only

    @property
    def difference(self) -> float:
        return (self.candidate_only - self.base_only) / max(self.pairs, 1)


def mcnemar(counts: PairCounts) -> float:
    """The exact two-sided p-value."""
    fewer, more = sorted((counts.base_only, counts.candidate_only))
    return min(1.0, 2 * float(special.betainc(more, fewer + 1, 0.5))) if more else 1.0


def paired_interval(counts: PairCounts, confidence: float = CONFIDENCE) -> Interval:
    """Fay and Lumbard's melded interval. It leaves out zero exactly when `mcnemar` rejects."""
    wins, losses, tail = counts.candidate_only, counts.base_only, (1 - confidence) / 2
    return (
        _lower_limit(wins, losses, counts.pairs, tail),
        -_lower_limit(losses, wins, counts.pairs, tail),
    )


@functools.lru_cache(maxsize=1 << 16)
def _lower_limit(wins: int, losses: int, pairs: int, tail: float) -> float:
    """The difference is (share of pairs that differ) x (2 x share of those that are wins - 1).

    Each factor gets the beta distribution of its exact limit; this is a quantile of the product.
    """
    if losses == pairs:
        return -1.0
    differing, ties = wins + losses, pairs - wins - losses
    positive = wins > 0 and special.betainc(wins, losses + 1, 0.5) < tail
    shape = (differing, ties + 1) if positive else (differing + 1, ties)
    if wins == 0:
        return -float(special.betaincinv(*shape, 1 - tail))
    shares = special.betaincinv(*shape, (_NODES + 1) / 2) if shape[1] else np.ones_like(_NODES)

    def excess(difference: float) -> float:
        below = special.betainc(wins, losses + 1, np.clip((1 + difference / shares) / 2, 0, 1))
        return float(below @ _WEIGHTS) / 2 - tail

    return root(excess, -1, 1)


def root(rising: Callable[[float], float], low: float, high: float) -> float:
    """The last point below zero, on a fine grid. scipy.optimize would take longer to import."""
    step = (high - low) / _GRID
    above = bisect.bisect_left(range(_GRID), 0.0, 1, key=lambda n: rising(low + n * step))
    return low + (above - 1) * step


def pairs_needed(counts: PairCounts, difference: float) -> int:
    """About how many pairs in all would reveal a true `difference` four times out of five."""
    size = abs(difference)
    differing = max((counts.base_only + counts.candidate_only) / max(counts.pairs, 1), size)
    significance, power = special.ndtri([(1 + CONFIDENCE) / 2, POWER])
    spread = significance * math.sqrt(differing) + power * math.sqrt(differing - size**2)
    # The last term is what an exact test costs over its normal approximation.
    return math.ceil(float(spread / size) ** 2 + 2 / size)


def holm(p_values: Sequence[float]) -> list[float]:
    """Adjusted so that the chance of any false alarm among them all is the usual one."""
    order = np.argsort(p_values)
    scaled = np.take(p_values, order) * np.arange(len(order), 0, -1)
    adjusted = np.empty(len(order))
    adjusted[order] = np.minimum(np.maximum.accumulate(scaled), 1)
    return [float(each) for each in adjusted]


@dataclass(frozen=True)
class MeanDifference:
    mean: float
    interval: Interval
    p_value: float


def paired_bootstrap(
    differences: ArrayLike,
    clusters: Sequence[Hashable] | None = None,
    confidence: float = CONFIDENCE,
) -> MeanDifference:
    """A seeded, symmetric bootstrap-t of the mean, never narrower than Student's interval.

    Differences with the same entry in `clusters`, such as an utterance, are resampled together.
    """
    values = np.asarray(differences, np.float64)
    sums, sizes = _by_cluster(values, clusters)
    units = len(sums)
    if units < 2:
        return MeanDifference(float(values.mean()) if units else 0.0, (-math.inf, math.inf), 1.0)
    mean = float(sums.sum() / sizes.sum())
    residuals = sums - mean * sizes
    moments = np.array([sizes, residuals, sizes**2, residuals * sizes, residuals**2])
    error = float(_shift_and_error(moments.sum(axis=1), units)[1])
    if error <= 1e-12 * abs(mean):
        return MeanDifference(mean, (mean, mean), 2.0 ** (1 - units) if mean else 1.0)
    observed = abs(mean) / error
    reach = special.stdtrit(units - 1, (1 + confidence) / 2)
    p_value = 2 * special.stdtr(units - 1, -observed)
    if units <= _MAX_RESAMPLED:
        shifts, errors = _shift_and_error(moments @ _times_drawn(units).T, units)
        # A resample of equal values has no spread of its own.
        pivots = abs(shifts) / np.where(errors > 1e-6 * error, errors, error)
        reach = max(reach, np.quantile(pivots, confidence))
        p_value = max(p_value, np.mean(pivots >= observed * (1 - 1e-9)))  # ties count
    half = float(reach * error)
    return MeanDifference(mean, (mean - half, mean + half), float(p_value))


def _by_cluster(
    values: NDArray[np.float64], clusters: Sequence[Hashable] | None
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    if clusters is None:
        return values, np.ones_like(values)
    numbers: dict[Hashable, int] = {}
    owners = np.array([numbers.setdefault(each, len(numbers)) for each in clusters], np.int64)
    return np.bincount(owners, values).astype(np.float64), np.bincount(owners).astype(np.float64)


@functools.lru_cache(maxsize=8)
def _times_drawn(units: int) -> NDArray[np.uint8]:
    """How often each resample holds each unit."""
    cells = np.random.default_rng(0).integers(units, size=(_RESAMPLES, units))
    cells += units * np.arange(_RESAMPLES)[:, None]
    return np.bincount(cells.ravel(), minlength=cells.size).astype(np.uint8).reshape(cells.shape)


def _shift_and_error(
    moments: NDArray[np.float64], units: int
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """How far a sample's mean is from the one that the residuals are about, and its error."""
    size, residual, size_squared, product, residual_squared = moments
    shift = residual / size
    scatter = np.maximum(residual_squared - 2 * shift * product + shift**2 * size_squared, 0)
    return shift, np.sqrt(scatter * units / (units - 1)) / size
