"""How often the intervals of `orch compare` cover, and how early stopping behaves.

Usage: python benchmarks/compare_statistics.py
"""

import functools
import itertools
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray
from scipy import stats

from orch.analyse.paired import Interval, PairCounts, paired_bootstrap, paired_interval
from orch.analyse.verdict import Evidence

RATES = (0.5, 0.7, 0.84, 0.9, 0.97, 0.99)
# 0: the two policies fail independently. 1: they agree as often as their rates allow.
AGREEMENTS = (0.0, 0.5, 0.9)
GRID = [
    (*rates, agreement)
    for rates in itertools.combinations_with_replacement(RATES, 2)
    for agreement in AGREEMENTS
]
PAIRS = 500
_NEGLIGIBLE = 1e-5


def chances(base: float, candidate: float, agreement: float = 0.0) -> tuple[float, float, float]:
    """Of a pair being the candidate's win, its loss, or a tie."""
    both = (1 - agreement) * base * candidate + agreement * min(base, candidate)
    return candidate - both, base - both, 1 - base - candidate + 2 * both


def coverage(
    pairs: int,
    odds: tuple[float, float, float],
    interval: Callable[[PairCounts], Interval] = paired_interval,
) -> float:
    """Summed over every outcome. Those too unlikely to work out count as misses."""
    wins, losses = np.indices((pairs + 1, pairs + 1)).reshape(2, -1)
    likelihood = stats.binom.pmf(wins, pairs, odds[0])
    likelihood *= stats.binom.pmf(losses, pairs - wins, odds[1] / (1 - odds[0]))
    covered = 0.0
    for n in np.flatnonzero(likelihood > _NEGLIGIBLE):
        win, loss = int(wins[n]), int(losses[n])
        low, high = interval(PairCounts(pairs - win - loss, loss, win))
        covered += likelihood[n] * (low <= odds[0] - odds[1] <= high)
    return covered


def percentile_bootstrap(counts: PairCounts) -> Interval:
    """The usual choice, for contrast."""
    shares = np.array([counts.candidate_only, counts.base_only, counts.both]) / counts.pairs
    drawn = np.random.default_rng(0).multinomial(counts.pairs, shares, 2000)
    low, high = np.quantile((drawn[:, 0] - drawn[:, 1]) / counts.pairs, [0.025, 0.975])
    return low, high


@functools.cache
def wins_needed() -> NDArray[np.int64]:
    """For a verdict in a sweep that may stop early, by the number of losses."""
    needed, wins = [], 0
    for losses in range(PAIRS + 1):
        while Evidence(PairCounts(0, losses, wins), anytime=True).verdict != "better":
            wins += 1
        needed.append(wins)
    return np.array(needed)


def stop_early(
    differences: NDArray[np.int64], tasks: int
) -> tuple[NDArray[np.bool_], NDArray[np.int64]]:
    """For each row of pairs (1, -1 or 0): whether a winner is declared, and the pairs used."""
    wins, losses = ((differences == sign).cumsum(1)[:, tasks - 1 :: tasks] for sign in (1, -1))
    decided = (wins >= wins_needed()[losses]) | (losses >= wins_needed()[wins])
    return decided.any(1), np.where(decided.any(1), (decided.argmax(1) + 1) * tasks, PAIRS)


def sweeps(base: list[float], candidate: list[float], count: int) -> NDArray[np.int64]:
    """Each policy's rate on each task. A row holds one sweep's differences, round by round."""
    draws = np.random.default_rng(1).random((2, count, PAIRS), np.float32)
    return (draws[1] < np.resize(candidate, PAIRS)).astype(np.int64) - (
        draws[0] < np.resize(base, PAIRS)
    )


def bootstrap_coverage(pairs: int, count: int) -> float:
    """For differences between two skewed measures, like the steps that a task takes."""
    rng = np.random.default_rng(2)
    differences = rng.gamma(4, 30, (count, pairs)) - rng.gamma(4, 20, (count, pairs))
    intervals = (paired_bootstrap(each).interval for each in differences)
    return sum(low <= 40 <= high for low, high in intervals) / count


def main() -> None:
    for pairs in (20, 50, 500):
        worst = min(coverage(pairs, chances(*each)) for each in GRID)
        print(f"{pairs} pairs: the interval covers at least {worst:.1%}")
    usual = coverage(50, chances(0.97, 0.99), percentile_bootstrap)
    print(f"50 pairs, 97% against 99%: a percentile bootstrap covers {usual:.1%}")
    for pairs, count in ((20, 4000), (50, 2000), (500, 400)):
        print(f"{pairs} pairs: a measure's interval covers {bootstrap_coverage(pairs, count):.1%}")
    for tasks in (1, 10):
        wrong = max(stop_early(sweeps([rate], [rate], 10_000), tasks)[0].mean() for rate in RATES)
        decided, used = stop_early(sweeps([0.84], [0.97], 10_000), tasks)
        print(
            f"{tasks} tasks: equal policies get a winner in at most {wrong:.1%} of sweeps; 84% "
            f"against 97% is decided in {decided.mean():.1%}, after {used.mean():.0f} pairs"
        )


if __name__ == "__main__":
    main()
