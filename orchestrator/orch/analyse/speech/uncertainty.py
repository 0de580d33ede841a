"""Intervals and paired tests in which the unit is the utterance, not the episode."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np

from orch.analyse.paired import (
    Interval,
    PairCounts,
    mcnemar,
    paired_bootstrap,
    paired_interval,
)
from orch.analyse.rates import CONFIDENCE, exact_interval
from orch.analyse.speech.hearing import word_edits
from orch.analyse.speech.trials import Trial

_DRAWS = 10_000
_TAIL = (1 - CONFIDENCE) / 2

Pairs = Sequence[tuple[Trial, Trial]]


@dataclass(frozen=True)
class Change:
    """The second of each pair minus the first."""

    difference: float
    interval: Interval | None
    p_value: float
    pairs: int


def success_interval(trials: Sequence[Trial]) -> Interval:
    outcomes, clusters = [t.success for t in trials], [t.cluster for t in trials]
    if len(set(clusters)) == len(trials):
        return exact_interval(sum(outcomes), len(trials))
    return bounded_interval(outcomes, clusters, 0, 1)


def bounded_interval(
    values: Sequence[float], clusters: Sequence[Hashable], least: float, most: float
) -> Interval:
    """Gaffke's interval for a mean, over clusters.

    It reweights them at random, with one more at the worst value or the best. Where every cluster
    is all successes or all failures, that is Clopper-Pearson on the clusters.
    """
    members: dict[Hashable, list[float]] = defaultdict(list)
    for value, cluster in zip(values, clusters, strict=True):
        members[cluster].append(value)
    kinds = sorted(Counter((sum(each), len(each)) for each in members.values()).items())
    sums, sizes = np.array([kind for kind, _ in kinds], np.float64).T
    random = np.random.default_rng(0)
    weights = random.gamma([count for _, count in kinds], size=(_DRAWS, len(kinds)))
    extra = random.exponential(sizes.max(), _DRAWS)
    low, high = (
        (weights @ sums + extra * end) / (weights @ sizes + extra) for end in (least, most)
    )
    return float(np.quantile(low, _TAIL)), float(np.quantile(high, 1 - _TAIL))


def success_change(pairs: Pairs) -> Change:
    """Never surer than the exact test would be if no episodes shared an utterance."""
    differences = [int(second.success) - int(first.success) for first, second in pairs]
    clusters = [second.cluster for _, second in pairs]
    counts = PairCounts.of((first.success, second.success) for first, second in pairs)
    found = paired_bootstrap(differences, clusters)
    low, high = found.interval
    if low == high:  # equal utterances so far do not show that all are equal
        low, high = bounded_interval(differences, clusters, -1, 1)
    exact_low, exact_high = paired_interval(counts)
    interval = max(min(low, exact_low), -1.0), min(max(high, exact_high), 1.0)
    return Change(counts.difference, interval, max(found.p_value, mcnemar(counts)), len(pairs))


def wer_interval(trials: Sequence[Trial]) -> Interval | None:
    errors = [word_edits(*trial.said_and_heard).errors for trial in trials]
    interval = _per_word(errors, trials).interval
    return interval and (max(interval[0], 0.0), interval[1])


def wer_change(pairs: Pairs) -> Change:
    """For two recognisers that heard the same sound."""
    errors = [
        word_edits(*second.said_and_heard).errors - word_edits(*first.said_and_heard).errors
        for first, second in pairs
    ]
    return _per_word(errors, [second for _, second in pairs])


def _per_word(errors: Sequence[int], trials: Sequence[Trial]) -> Change:
    """Each trial's errors are spread over its words, so that the mean is the pooled rate."""
    lengths = [max(word_edits(*trial.said_and_heard).length, 1) for trial in trials]
    numbers = {cluster: n for n, cluster in enumerate(sorted({t.cluster for t in trials}))}
    clusters = np.repeat([numbers[trial.cluster] for trial in trials], lengths).tolist()
    found = paired_bootstrap(np.repeat(np.divide(errors, lengths), lengths), clusters)
    has_spread = 0 < found.interval[1] - found.interval[0] < np.inf
    return Change(found.mean, found.interval if has_spread else None, found.p_value, len(trials))
