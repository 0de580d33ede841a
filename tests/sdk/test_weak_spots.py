"""Faults that a scenario runner easily has. Those of files and commands are tested beside them."""

import json

import numpy as np
import pytest

from orch import (
    EvalRunner,
    Ruleset,
    Scenario,
    StepOutcome,
    forbid_failure,
    max_steps,
    require_metric,
    require_outcome,
)
from tests.sdk.rig import Track, evaluate, far, forward, starts, still


def forces(*values):
    return Track({step: {"metrics": {"force": value}} for step, value in enumerate(values)})


def test_an_empty_ruleset_is_refused():
    with pytest.raises(ValueError, match="every episode would succeed"):
        Ruleset([])


def test_a_policy_that_raises_loses_no_other_episode_and_is_no_failure(tmp_path):
    def fragile(state):
        return 1 / (1 - state["position"]) ** 2

    report = evaluate([forward, fragile, still])
    assert [each.success for each in report.episodes] == [True, True, True, None, False, False]
    assert "ZeroDivisionError" in report.errors[0]["error"]
    assert report.episodes[3].logs[0].next_state == {"position": 1}
    assert report.policy_summary["fragile"]["success_rate_bounds"] == [0.5, 1.0]
    assert [each["policy_version"] for each in report.regressions] == ["still", "still"]
    assert not report.passed
    report.save(tmp_path)
    assert len(json.loads((tmp_path / "episode_results.json").read_text())) == 6


def test_tiny_differences_in_actions_are_no_divergence():
    actions = {"float": 0.0, "tiny": 1e-12, "int": 0, "real": 0.01}
    report = evaluate({name: lambda state, x=x: x for name, x in actions.items()})
    assert {each["policy_version"] for each in report.action_divergences} == {"real"}


@pytest.mark.parametrize("kind", [np.float32, np.int8, np.array, lambda x: np.array([x])])
def test_numpy_metrics_are_recorded(kind):
    episode = far(environment=forces(kind(2)), rules=[require_metric("force", "==", 2)])
    assert episode.success


def test_a_one_element_array_stays_a_list():
    assert far(policies=[lambda state: np.array([0.5])]).logs[0].action == [0.5]


def test_nan_fails_its_rule_and_leaves_strict_json(tmp_path):
    report = evaluate(environment=forces(0.1, np.nan, 0.1), rules=[require_metric("force", "<", 1)])
    assert (report.episodes[1].success, report.episodes[1].first_failure_step) == (False, 1)
    report.save(tmp_path)
    texts = [file.read_text() for file in tmp_path.glob("*.json")]
    for text in texts + (tmp_path / "decision_logs.jsonl").read_text().splitlines():
        json.loads(text, parse_constant=pytest.fail)


def test_later_changes_to_a_nested_state_reach_no_log_and_no_other_policy():
    class InPlace:
        def reset(self, scenario):
            self.state = scenario.initial_state
            return self.state

        def step(self, action, scenario):
            self.state["pose"]["x"] += 1
            return StepOutcome(self.state, "moving", "", False)

    def sees_history(episode):
        return [log.state["pose"]["x"] for log in episode.logs] == [0, 1, 2]

    scenarios = [Scenario("s", {"pose": {"x": 0}}, 3)]
    for episode in evaluate([forward, still], scenarios, [sees_history], InPlace()).episodes:
        assert episode.success
        assert sees_history(episode)


def test_shared_names_are_refused():
    with pytest.raises(ValueError, match="'<lambda>' is used 2 times"):
        EvalRunner([lambda state: 0, lambda state: 1], starts())
    with pytest.raises(ValueError, match="'near' is used 2 times"):
        EvalRunner([forward], starts() * 2)


def test_no_policies_has_its_own_message():
    with pytest.raises(ValueError, match="at least one policy"):
        EvalRunner([], starts())


def test_a_bad_operator_is_refused_before_anything_runs():
    with pytest.raises(ValueError, match="Unknown operator '=<'"):
        require_metric("force", "=<", 1)


def test_a_failure_by_rule_alone_is_counted_and_told():
    report = evaluate([still])
    assert report.failure_counts == {"still": {"require_outcome:goal": 2}}
    assert report.highlights[0] == "still failed near on rule require_outcome:goal at its end."


@pytest.mark.parametrize(("operator", "values"), [("<=", (0.1, 2.0, 0.1)), (">=", (2.0, 0.1, 2.0))])
def test_a_limit_holds_at_every_step_by_default(operator, values):
    episode = far(environment=forces(*values), rules=[require_metric("force", operator, 0.9)])
    assert (episode.success, episode.first_failure_step) == (False, 1)
    assert 'aggregate="last"' in episode.rule_results[0].reason


def test_the_first_failure_is_the_earliest():
    rules = [require_outcome("flying"), max_steps(2), forbid_failure("bump")]
    episode = far(environment=Track({1: {"failure_label": "bump"}}), rules=rules)
    assert (episode.failure_label, episode.first_failure_step) == ("forbid_failure:bump", 1)


def test_a_type_that_is_also_a_tag_counts_once():
    scenario = Scenario("s", {"position": 0}, 5, {"scenario_type": "gap", "tags": ["gap", "easy"]})
    groups = evaluate([still], [scenario]).grouped_metrics
    assert [groups[name]["still"]["failure_count"] for name in ("gap", "easy")] == [1, 1]


def test_with_repeats_one_unlucky_episode_is_no_regression():
    class Unlucky:
        episodes = 0

        def reset(self):
            self.episodes += 1

        def decide(self, state):
            return 0 if self.episodes == 7 else 1

    report = evaluate([forward, Unlucky()], repeats=100)
    (comparison,) = report.comparisons
    assert (comparison["pairs"], comparison["verdict"]) == (200, "cannot tell")
    assert -0.05 < comparison["interval"][0] < -0.005
    assert len(report.regressions) == 1
    assert report.passed


def test_repeats_of_a_deterministic_scenario_are_not_further_samples():
    (comparison,) = evaluate([still, forward], repeats=20).comparisons
    assert (comparison["pairs"], comparison["copies"], comparison["verdict"]) == (
        2,
        38,
        "cannot tell",
    )


def test_any_regression_of_a_deterministic_scenario_fails_the_gate():
    scenarios = [Scenario(f"s{n}", {"position": -n / 1000}, 5) for n in range(300)]
    flawed = {"forward": forward, "flawed": lambda state: int(state["position"] != 0)}
    assert not evaluate(flawed, scenarios).passed
    assert evaluate([still, forward]).passed
