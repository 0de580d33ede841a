import random

import numpy as np
import pytest

import orch
from benchmarks import compare_statistics as simulated
from orch.analyse.paired import PairCounts
from orch.analyse.rates import exact_interval
from orch.analyse.sequential import anytime_interval
from orch.analyse.stopping import EarlyStop
from tests import support
from tests.compare.runs import make_plan, make_row, write_run
from tests.toy import LineSim, Walker

PLAN = make_plan(["base", "new"], tasks=10, episodes=50)


def rows_of(differences):
    marks = {"base": {1: "-", 0: "+", -1: "+"}, "new": {1: "+", 0: "+", -1: "-"}}
    return [
        make_row(each, marks[each.policy][differences[10 * each.init_index + each.task.task_id]])
        for each in PLAN.episodes(7)
    ]


def decision(rows):
    stop = EarlyStop(PLAN)
    for row in rows:
        stop.observe(row)
    return stop.decision


def sweep(out, sim=None, **settings):
    policies = {"slow": Walker(0.2), "fast": Walker(6.0)}
    return orch.sweep(
        orch.Progress(),
        sim=sim or LineSim(),
        policy=policies,
        episodes=50,
        stop_early=True,
        out=out,
        **settings,
    )


@pytest.mark.parametrize("tasks", [1, 10])
@pytest.mark.parametrize("rate", [0.5, 0.84, 0.99])
def test_equal_policies_rarely_get_a_winner(rate, tasks):
    assert simulated.stop_early(simulated.sweeps([rate], [rate], 4000), tasks)[0].mean() <= 0.05


def test_policies_that_are_equal_only_on_average_rarely_get_a_winner():
    rates = [0.99] * 5 + [0.01] * 5
    assert simulated.stop_early(simulated.sweeps(rates, rates[::-1], 4000), 10)[0].mean() <= 0.05


def test_a_clear_difference_needs_under_a_quarter_of_the_pairs():
    decided, used = simulated.stop_early(simulated.sweeps([0.84], [0.97], 4000), 10)
    assert decided.mean() > 0.99
    assert used.mean() < 125


def test_the_rule_stops_where_the_simulation_does_in_whatever_order_episodes_end():
    differences = simulated.sweeps([0.84], [0.92], 20)
    for each, decided, used in zip(
        differences, *simulated.stop_early(differences, 10), strict=True
    ):
        rows = rows_of(each)
        random.Random(0).shuffle(rows)
        found = decision(rows)
        assert (found["pairs"] if found else None) == (used if decided else None)


def test_the_interval_at_the_stop_still_covers():
    differences = simulated.sweeps([0.84], [0.97], 400)
    covered = []
    for each, used in zip(differences, simulated.stop_early(differences, 10)[1], strict=True):
        losses, ties, wins = np.bincount(each[:used] + 1, minlength=3).tolist()
        low, high = anytime_interval(PairCounts(ties, losses, wins))
        covered.append(low <= 0.13 <= high)
    assert np.mean(covered) >= 0.95


def test_an_unfinished_round_holds_back_the_verdict():
    rows = rows_of([1] * 500)
    assert decision(rows[1:]) is None
    assert decision(rows)["rounds"] == 1


def test_a_policy_cannot_win_by_crashing_where_it_would_lose():
    rows = rows_of([1, -1] * 250)
    crashed = [
        r | {"status": "error"} if (r["policy"], r["success"]) == ("new", False) else r
        for r in rows
    ]
    assert decision(crashed) is None


def test_a_sweep_stops_and_all_its_figures_allow_for_that(tmp_path):
    summary = sweep(tmp_path)
    stopped, comparison = summary.manifest.stopped_early, orch.compare(tmp_path)
    assert summary.complete
    assert (
        stopped["pairs"] == comparison.evidence.counts.pairs == summary.scores[0].tally.scored < 30
    )
    assert comparison.verdict == "better"
    assert comparison.evidence.interval == anytime_interval(comparison.evidence.counts)
    tally = summary.scores[1].tally
    assert tally.interval[0] < exact_interval(tally.successes, tally.scored)[0]


def test_resuming_a_stopped_sweep_runs_nothing(tmp_path):
    before, rows = sweep(tmp_path), support.rows(tmp_path)
    assert sweep(tmp_path, resume=True).manifest.stopped_early == before.manifest.stopped_early
    assert support.rows(tmp_path) == rows


def test_copies_of_one_start_never_decide(tmp_path):
    assert sweep(tmp_path, LineSim(same_start=True)).manifest.stopped_early is None
    assert orch.compare(tmp_path).evidence.counts.pairs == 3


def test_the_flag_needs_two_policies(tmp_path):
    toy = ["--sim", "tests.toy:LineSim", "--policy", "tests.toy:Walker", "--stop-early"]
    done = support.orch("sweep", *toy, "--out", tmp_path / "run", status=2)
    assert "exactly two policies" in done.stderr
    assert not (tmp_path / "run").exists()


def test_episodes_after_the_stop_are_left_out_of_the_causes_too(tmp_path):
    run = orch.Run(write_run(tmp_path, {"base": "---", "new": "++-"}))
    stopped = run.manifest.model_copy(update={"stopped_early": {"rounds": 2}})
    (tmp_path / "manifest.json").write_text(stopped.model_dump_json())
    counts = [(each.failures, each.episodes) for each in orch.explain(tmp_path).breakdowns]
    assert counts == [(2, 2), (0, 2)]
