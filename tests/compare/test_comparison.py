import pytest

import orch
from orch.present import comparison as words
from tests.compare.runs import write_run
from tests.toy import LineSim, Walker


@pytest.fixture
def compare(tmp_path):
    def call(base, new, **options):
        return orch.compare(write_run(tmp_path / "run", {"base": base, "new": new}, **options))

    return call


@pytest.mark.parametrize(
    ("base", "new", "verdict"),
    [("-" * 6, "+" * 6, "better"), ("+" * 6, "-" * 6, "worse"), ("-" * 5, "+" * 5, "cannot tell")],
)
def test_the_verdict_follows_the_exact_test(compare, base, new, verdict):
    assert compare(base, new).verdict == verdict


def test_an_open_verdict_says_how_many_more_episodes_it_needs(compare):
    more = compare("+" * 45 + "-" * 5, "-" + "+" * 49).shortfall
    assert more.difference == pytest.approx(0.08)
    assert 80 < more.pairs < 160


def test_flips_and_causes_are_listed(compare):
    result = compare("++-- +--+", "+-+- ---+").to_dict()
    assert [each["candidate_episode"] for each in result["regressions"]] == [
        "new/toy/0/1/7/text",
        "new/toy/1/0/7/text",
    ]
    assert [(each["task_id"], each["init_index"]) for each in result["improvements"]] == [(0, 2)]
    assert result["causes"] == {"no_grasp": {"base": 4, "candidate": 5}}


def test_one_task_among_many_needs_stronger_evidence(compare):
    tasks = compare(" ".join(["+" * 6] * 10), " ".join(["-" * 6] + ["+" * 6] * 9)).tasks
    assert tasks[0].evidence.p_value < 0.05 < tasks[0].adjusted_p_value
    assert tasks[0].verdict == "cannot tell"


@pytest.mark.parametrize(("episodes", "passes"), [(10, False), (71, False), (72, True)])
def test_the_gate_needs_enough_episodes(compare, episodes, passes):
    assert compare("+" * episodes, "+" * episodes).gate().passed == passes


def test_the_margin_decides_what_passes(compare):
    comparison = compare("+" * 100, "-" * 3 + "+" * 97)
    assert (comparison.gate(5).passed, comparison.gate(10).passed) == (False, True)


@pytest.mark.parametrize("mark", ".E?")
def test_one_missing_pair_fails_the_gate(compare, mark):
    assert "No pair for 1 " in compare("+" * 200, mark + "+" * 199).gate().reasons[0]


def test_a_verdict_must_hold_however_the_errors_would_go(compare):
    comparison = compare("-" * 8 + "+" * 8, "+" * 8 + "E" * 8)
    assert comparison.evidence.p_value < 0.05
    assert (comparison.verdict, comparison.complete) == ("cannot tell", False)
    assert comparison.evidence.bounds == (0, 1)


def test_episodes_from_different_starts_are_no_pair(compare):
    def moved(episode):
        return {"start_hash": "moved"} if (episode.policy, episode.init_index) == ("new", 0) else {}

    comparison = compare("+" * 200, "-" + "+" * 199, change=moved)
    assert (comparison.evidence.counts.pairs, comparison.regressions) == (199, [])
    assert "different states" in comparison.gate().reasons[0]


def test_a_real_robots_trials_pair_without_a_hash_and_void_ones_do_not_count(compare):
    unhashed = {"start_hash": None, "trajectory_hash": None}
    comparison = compare("-" * 20, "V" + "+" * 19, change=lambda episode: unhashed)
    assert (comparison.evidence.counts.pairs, comparison.verdict) == (19, "better")
    assert comparison.gate().passed


def test_equal_episodes_all_count_where_chance_plays_a_part(tmp_path):
    same = {"start_hash": "one", "trajectory_hash": "same"}
    run = write_run(tmp_path, {"base": "+" * 10, "new": "+" * 9 + "-"}, change=lambda _: same)
    assert orch.compare(run).evidence.counts.pairs == 10
    assert orch.summarise(orch.Run(run)).scores[1].tally.rate == 0.9


def test_the_first_divergence_is_beyond_the_tolerance(tmp_path):
    taken = {"base": [[0.0], [0.5], [1.0]], "new": [[1e-12], [0.501], [1.0], [1.0]]}
    run = write_run(tmp_path, {"base": "+", "new": "+"}, actions=lambda each: taken[each.policy])
    found = [
        orch.compare(run, tolerance=x).to_dict()["divergences"][0]["divergence"]
        for x in (0, 1e-6, 0.01)
    ]
    assert [each["step"] for each in found] == [0, 1, 3]
    assert found[2] == {"step": 3, "base_action": "<ended>", "candidate_action": [1.0]}


def test_measures_are_compared_where_success_is_equal(tmp_path):
    policies = {"slow": Walker(1.0), "fast": Walker(2.0)}
    orch.sweep(orch.Progress(), sim=LineSim(), policy=policies, episodes=8, out=tmp_path)
    shift = orch.compare(tmp_path).shifts[0]
    assert (shift.measure, shift.pairs, shift.base, shift.candidate) == (
        "steps to success",
        24,
        5.5,
        3.0,
    )
    assert shift.interval[0] < -2.5 < shift.interval[1] < 0


def test_runs_under_other_rules_are_refused_and_the_difference_named(tmp_path):
    for name, build, limit in (("a", "1", 10), ("b", "2", 5)):
        settings = {"sim": LineSim(build), "policy": Walker(), "max_steps": limit}
        orch.sweep(orch.Progress(), **settings, out=tmp_path / name)
    with pytest.raises(orch.BadInputError, match=r"(?s)build was '1'.*max_steps was 10, is now 5"):
        orch.compare(tmp_path / "a", tmp_path / "b")
    allowed = orch.compare(tmp_path / "a", tmp_path / "b", allow_differences=True)
    assert (allowed.base.name, len(allowed.regressions)) == ("a:Walker", 1)


def test_starts_that_one_run_lacks_fail_the_gate(tmp_path):
    runs = [write_run(tmp_path / f"{n}", {"p": "+" * n}) for n in (200, 150)]
    comparison = orch.compare(*runs)
    assert comparison.complete
    assert "No pair for 50 " in comparison.gate().reasons[0]


def test_a_policy_is_chosen_after_a_colon(tmp_path):
    run = write_run(tmp_path / "10:30", {"a": "-" * 9, "b:1": "+" * 9, "c": "+" * 9})
    assert orch.compare(f"{run}:b:1", f"{run}:a").verdict == "worse"
    with pytest.raises(orch.BadInputError, match="Did you mean 'b:1'"):
        orch.compare(f"{run}:a", f"{run}:b:2")
    with pytest.raises(orch.BadInputError, match="Name one"):
        orch.compare(run, run)


def test_the_leaderboard_ranks_only_by_what_is_shown(tmp_path):
    outcomes = {"poor": "+" * 5 + "-" * 26, "good": "+" * 29 + "-E", "best": "+" * 31}
    standings = orch.leaderboard(write_run(tmp_path, outcomes)).standings
    assert [(each.rank, each.name, each.successes, each.episodes) for each in standings] == [
        (1, "best", 30, 30),
        (1, "good", 29, 30),
        (3, "poor", 5, 30),
    ]


def test_a_tasks_verdict_must_hold_however_its_errors_would_go(compare):
    tasks = compare(" ".join(["-" * 20] * 2), f"{'+' * 10}{'E' * 10} {'+' * 10}{'-' * 10}").tasks
    assert [task.verdict for task in tasks] == ["cannot tell", "better"]


def test_a_difference_of_every_episode_is_written_plainly(compare):
    assert words.verdict(compare("----", "++++")).endswith("a difference of 100 points.")
