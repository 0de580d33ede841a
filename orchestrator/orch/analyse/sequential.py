"""A test and an interval that stay valid however often they are looked at.

A gambler bets a fixed share of their wealth on each pair, at the odds that a supposed difference
makes fair. If it is the true one, Ville's inequality says that their wealth ever reaches 20 times
its start with a chance of at most 5%. Wealth is averaged over stakes, and over backing either side.
"""

import functools
import math

import numpy as np

from orch.analyse.paired import Interval, PairCounts, root
from orch.analyse.rates import CONFIDENCE

_STAKES = (np.arange(32) + 0.5) / 32
_EDGE = 1 - 1e-12


def anytime_p_value(counts: PairCounts) -> float:
    return math.exp(-max(_log_wealth(counts.candidate_only, counts.base_only, 0, 0.0), 0))


def anytime_interval(counts: PairCounts, confidence: float = CONFIDENCE) -> Interval:
    """It leaves out zero exactly when `anytime_p_value` rejects."""
    wins, losses, ties = counts.candidate_only, counts.base_only, counts.both + counts.neither
    return _lower_limit(wins, losses, ties, confidence), -_lower_limit(
        losses, wins, ties, confidence
    )


def anytime_rate_interval(successes: int, trials: int) -> Interval:
    """For one policy's rate, in a sweep that may stop early."""
    low, high = anytime_interval(PairCounts(base_only=trials - successes, candidate_only=successes))
    return (low + 1) / 2, (high + 1) / 2


def _lower_limit(wins: int, losses: int, ties: int, confidence: float) -> float:
    def excess(difference: float) -> float:
        return _log_wealth(wins, losses, ties, difference) + math.log(1 - confidence)

    if excess(-_EDGE) <= 0:
        return -1.0
    observed = min((wins - losses) / (wins + losses + ties), _EDGE)
    return root(lambda difference: -excess(difference), -_EDGE, observed)


@functools.lru_cache(maxsize=1 << 14)
def _log_wealth(wins: int, losses: int, ties: int, difference: float) -> float:
    bets = np.concatenate([_STAKES / (1 + difference), -_STAKES / (1 - difference)])
    gains = np.log1p(np.outer(bets, np.array([1, -1, 0]) - difference))
    return float(np.logaddexp.reduce(gains @ [wins, losses, ties]) - math.log(len(bets)))
