"""What must hold of the statistics for any counts."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from orch.analyse.paired import PairCounts, holm, mcnemar, paired_bootstrap, paired_interval
from orch.analyse.rates import exact_interval
from orch.analyse.sequential import anytime_interval, anytime_p_value, anytime_rate_interval
from tests.properties import seeded

count = st.integers(0, 12) | st.integers(0, 5000)
counts = st.builds(PairCounts, count, count, count, count).filter(lambda each: each.pairs)
TESTS = pytest.mark.parametrize(
    ("interval", "p_value"), [(paired_interval, mcnemar), (anytime_interval, anytime_p_value)]
)
SLACK = 1e-6  # of the root finders


@seeded(40)
@given(count, count.map(lambda failures: failures + 1))
def test_a_rates_interval_is_scipys_mirrors_and_rises_with_a_success(successes, failures):
    trials = successes + failures
    low, high = exact_interval(successes, trials)
    expected = stats.binomtest(successes, trials).proportion_ci(method="exact")
    assert (low, high) == pytest.approx(tuple(expected), abs=1e-9)
    assert exact_interval(failures, trials) == pytest.approx((1 - high, 1 - low))
    better = exact_interval(successes + 1, trials)
    assert 0 <= low < better[0] and high < better[1] <= 1


@seeded(40)
@given(count, count.map(lambda failures: failures + 1))
def test_being_free_to_stop_early_costs_width(successes, failures):
    low, high = exact_interval(successes, successes + failures)
    wide_low, wide_high = anytime_rate_interval(successes, successes + failures)
    assert 0 <= wide_low <= low and high <= wide_high <= 1


@seeded(40)
@given(counts)
def test_mcnemar_is_scipys_and_never_above_the_sequential_test(counts):
    differing = counts.base_only + counts.candidate_only
    expected = stats.binomtest(counts.base_only, differing).pvalue if differing else 1
    assert mcnemar(counts) == pytest.approx(expected, rel=1e-9, abs=1e-200)
    assert mcnemar(counts) <= anytime_p_value(counts) * (1 + SLACK)


@TESTS
@seeded(40)
@given(counts)
def test_swapping_the_policies_mirrors_the_verdict(interval, p_value, counts):
    swapped = PairCounts(counts.neither, counts.candidate_only, counts.base_only, counts.both)
    low, high = interval(counts)
    assert interval(swapped) == pytest.approx((-high, -low))
    assert p_value(swapped) == pytest.approx(p_value(counts))
    assert -1 <= low <= counts.difference <= high <= 1 and 0 <= p_value(counts) <= 1
    assert (low > 0 or high < 0) == (p_value(counts) < 0.05)


@TESTS
@seeded(40)
@given(counts)
def test_a_loss_turned_into_a_win_moves_the_interval_up(interval, p_value, counts):
    worse, better = counts + PairCounts(base_only=1), counts + PairCounts(candidate_only=1)
    assert np.all(np.subtract(interval(better), interval(worse)) >= -SLACK)
    if worse.difference >= 0:
        assert p_value(better) <= p_value(worse) * (1 + SLACK)
    (low, high), (surer_low, surer_high) = interval(counts), interval(counts, 0.99)
    assert surer_low <= low + SLACK and high <= surer_high + SLACK


@seeded(40)
@given(st.lists(st.floats(0, 1), min_size=1, max_size=8))
def test_holm_lies_between_no_correction_and_bonferronis(p_values):
    adjusted = holm(p_values)
    for before, after in zip(p_values, adjusted, strict=True):
        assert before <= after <= min(1, before * len(p_values))
    assert holm(p_values[::-1]) == pytest.approx(adjusted[::-1])


@seeded(30)
@given(st.lists(st.integers(-50, 50), min_size=2, max_size=20).filter(lambda v: len(set(v)) > 1))
def test_the_bootstrap_mirrors_and_is_no_bolder_than_students_test(differences):
    found, student = paired_bootstrap(differences), stats.ttest_1samp(differences, 0)
    (low, high), narrow = found.interval, student.confidence_interval()
    assert low <= narrow.low + SLACK and narrow.high <= high + SLACK
    assert student.pvalue - SLACK <= found.p_value <= 1
    assert paired_bootstrap(np.negative(differences)).interval == pytest.approx((-high, -low))
