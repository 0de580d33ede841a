import itertools
import math

import numpy as np
import pytest
from scipy import stats

from benchmarks import compare_statistics as simulated
from orch.analyse.paired import (
    PairCounts,
    holm,
    mcnemar,
    paired_bootstrap,
    paired_interval,
    pairs_needed,
)
from orch.analyse.sequential import anytime_interval, anytime_p_value

SMALL = [PairCounts(30 - a - b, a, b) for a, b in itertools.product(range(16), repeat=2)]


def test_mcnemar_is_scipys_exact_binomial_test():
    for counts in SMALL[1::3]:
        differing = counts.base_only + counts.candidate_only
        assert mcnemar(counts) == pytest.approx(stats.binomtest(counts.base_only, differing).pvalue)


@pytest.mark.parametrize(
    ("interval", "test"), [(paired_interval, mcnemar), (anytime_interval, anytime_p_value)]
)
def test_an_interval_leaves_out_zero_exactly_when_its_test_rejects(interval, test):
    for counts in SMALL:
        low, high = interval(counts)
        assert low <= counts.difference <= high
        assert (low > 0 or high < 0) == (test(counts) < 0.05)


def test_the_melded_interval_is_the_quantile_that_it_claims_to_be():
    rng = np.random.default_rng(0)
    melded = rng.beta(25, 76, 400_000) * (2 * rng.beta(20, 6, 400_000) - 1)
    assert paired_interval(PairCounts(75, 5, 20))[0] == pytest.approx(
        np.quantile(melded, 0.025), abs=5e-4
    )


@pytest.mark.parametrize("pairs", [20, 50])
def test_intervals_cover_at_every_rate(pairs):
    assert (
        min(simulated.coverage(pairs, simulated.chances(*each)) for each in simulated.GRID) >= 0.94
    )


@pytest.mark.parametrize("case", [(0.5, 0.5, 0.9), (0.84, 0.97, 0.0), (0.99, 0.99, 0.0)])
def test_intervals_cover_at_500_pairs(case):
    assert simulated.coverage(500, simulated.chances(*case)) >= 0.94


def test_no_disagreement_still_leaves_doubt():
    assert paired_interval(PairCounts(both=50)) == pytest.approx((-0.0711, 0.0711), abs=1e-4)
    assert paired_interval(PairCounts()) == (-1, 1)


@pytest.mark.parametrize("rates", [(0.84, 0.97), (0.5, 0.6), (0.94, 0.99)])
def test_the_pairs_said_to_be_needed_decide_about_four_times_in_five(rates):
    odds = simulated.chances(*rates)
    seen = PairCounts(*(round(10_000 * odds[n]) for n in (2, 1, 0)))
    drawn = np.random.default_rng(0).multinomial(pairs_needed(seen, seen.difference), odds, 2000)
    power = np.mean([mcnemar(PairCounts(0, loss, win)) < 0.05 for win, loss, _ in drawn])
    assert 0.77 < power < 0.88


def test_holm_scales_by_rank_and_keeps_the_order():
    assert holm([0.01, 0.04, 0.03, 0.9]) == pytest.approx([0.04, 0.09, 0.09, 0.9])


def test_the_bootstrap_covers_a_skewed_measure_at_20_pairs():
    assert simulated.bootstrap_coverage(20, 2000) >= 0.94


def test_copies_within_a_cluster_add_no_certainty():
    values = np.random.default_rng(0).normal(1, 2, 12)
    clustered = paired_bootstrap(np.repeat(values, 20), np.repeat(np.arange(12), 20).tolist())
    assert clustered.interval == pytest.approx(paired_bootstrap(values).interval)


def test_one_difference_proves_nothing():
    assert paired_bootstrap([3.0]).interval == (-math.inf, math.inf)
    assert paired_bootstrap([3.0, 3.0]).p_value == 0.5
