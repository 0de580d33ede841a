import enum
import gc
import json
import threading

import duckdb
import numpy as np
import pytest

import orch
from orch import (
    CallableEnvironmentAdapter,
    Decision,
    EpisodeContext,
    EvalRunner,
    RuleResult,
    Ruleset,
    Scenario,
    StepOutcome,
    StepRecord,
    SuccessCriteria,
    custom_rule,
    require_metric,
    require_outcome,
)
from orch.sdk.report import KEYS
from tests.sdk.rig import Track, evaluate, far, forward, starts, still

CYCLE = {}
CYCLE["itself"] = CYCLE


@pytest.mark.parametrize(
    ("answer", "action", "debug"),
    [
        ("close_gripper", "close_gripper", {}),
        (None, None, {}),
        ((0.5, 0.25), [0.5, 0.25], {}),
        ({"joint": np.eye(2)}, {"joint": [[1, 0], [0, 1]]}, {}),
        (Decision(1, {"why": {2, 1}}), 1, {"why": [1, 2]}),
        ((1, {"why": "so"}), 1, {"why": "so"}),
        ((1, None), 1, {}),
        (
            {
                "action": 1,
                "logits": np.ones(1),
                "confidence": 0,
                "debug_info": {"confidence": 1},
                "x": 0,
            },
            1,
            {"logits": [1], "confidence": 1},
        ),
    ],
)
def test_each_form_of_answer_is_logged(answer, action, debug):
    log = far(policies=[lambda state: answer]).logs[0]
    assert (log.action, log.debug_info) == (action, debug)


def test_an_action_reaches_the_environment_untouched():
    action, seen = threading.Lock(), []

    def step(given, scenario):
        seen.append(given)
        return StepOutcome({"x": 1}, "goal", "", True)

    environment = CallableEnvironmentAdapter(lambda scenario: {"x": 0}, step)
    assert far(
        policies=[lambda state: action], environment=environment, rules=[lambda e: bool(e.logs[0])]
    ).success
    assert seen == [action, action]


def test_a_policy_is_named_by_its_adapter_version_function_or_class():
    class Plain:
        decide = staticmethod(forward)

    class Versioned(Plain):
        version = "v2"

    report = evaluate([orch.PolicyAdapter("given", forward), Versioned(), forward, Plain()])
    assert list(report.policy_summary) == ["given", "v2", "forward", "Plain"]


def test_repeats_get_other_seeds_and_policies_get_the_same():
    seeds = []

    class Seeded(Track):
        def reset(self, scenario):
            seeds.append([scenario.metadata["seed"]])
            return super().reset(scenario)

    class Resetting:
        decide = staticmethod(forward)

        def reset(self, seed):
            seeds[-1].append(seed)

    evaluate({"a": Resetting(), "b": Resetting()}, environment=Seeded(), repeats=3)
    assert seeds[:6] == seeds[6:]
    assert len({seed for both in seeds for seed in both}) == 12


def test_an_episode_ends_at_its_terminal_step_or_its_cap():
    ended, _, capped, _ = evaluate([forward, still]).episodes
    assert (ended.episode_id, ended.steps, ended.terminal_outcome) == ("near:forward", 1, "goal")
    assert (capped.steps, capped.terminal_outcome) == (5, "max_steps_reached")


def test_logs_are_a_sequence():
    logs = far().logs
    assert [log.next_state["position"] for log in logs] == [1, 2, 3]
    assert [logs[0], *logs[1:-1], logs[-1]] == logs
    assert [log.is_terminal for log in logs] == [False, False, True]


@pytest.mark.parametrize(
    ("aggregate", "observed"), [("last", 2), ("min", 1), ("max", 6), ("mean", 3)]
)
def test_aggregates(aggregate, observed):
    environment = Track(
        {step: {"metrics": {"m": x, "flag": True}} for step, x in enumerate([1, 6, 2])}
    )
    rules = [
        require_metric("m", "==", observed, aggregate=aggregate),
        require_metric("flag", "==", 1),
    ]
    measured, boolean = far(environment=environment, rules=rules).rule_results
    assert (measured.passed, measured.details["observed"]) == (True, observed)
    assert "never recorded" in boolean.reason


def test_an_enum_is_an_outcome_by_its_value():
    outcome = enum.Enum("Outcome", {"DOCKED": "docked"}).DOCKED
    rules = [require_outcome("docked"), require_outcome(outcome)]
    assert far(environment=Track({1: {"outcome": outcome}}), rules=rules).success


def test_custom_rules_see_the_values_themselves():
    def is_array(episode):
        return RuleResult("own", isinstance(episode.action_trace[0], np.ndarray), step=np.int64(0))

    episode = far(policies=[lambda state: np.ones(2)], rules=[custom_rule(is_array, "renamed")])
    assert episode.rule_results == [RuleResult("renamed", True, step=0)]


def test_rules_work_on_a_context_made_by_hand():
    logs = [StepRecord("e", "s", "p", 0, {}, "go", "lifted", "", metrics={"force": 2})]
    ruleset = Ruleset([require_outcome("lifted"), require_metric("force", "<", 1)])
    results = ruleset.evaluate(EpisodeContext("e", starts()[0], "p", logs, "done"))
    assert [each.passed for each in results] == [True, False]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"rules": [lambda episode: episode.logs[2].is_terminal]}, "rule raised IndexError"),
        ({"policies": [lambda state: np.nan if state == {"position": 2} else 3]}, "not finite"),
        ({"scenarios": [Scenario("bad", {"x": 0}), starts()[1]]}, "simulator raised KeyError"),
        ({"policies": [lambda state: (3, CYCLE if state["position"] else {})]}, "RecursionError"),
    ],
)
def test_a_fault_anywhere_is_an_error_of_that_episode_alone(options, cause):
    broken, fine = evaluate(**options).episodes
    assert (broken.success, fine.success) == (None, True)
    assert cause in broken.error


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"allowed_actions": [0, 2]}, "action 1 is not one of the allowed"),
        ({"required_state_keys": ["speed"]}, "lacks the required key 'speed'"),
        ({"state_validator": lambda state: state["position"] < 3 or "too far"}, "too far"),
        ({"action_validator": lambda action: np.False_}, "action validator rejected 1"),
        ({"environment": CallableEnvironmentAdapter(lambda s: [0], None)}, "must be a dict"),
        ({"environment": CallableEnvironmentAdapter(lambda s: {}, lambda a, s: 0)}, "next_state"),
    ],
)
def test_a_rejection_is_raised_once_every_episode_has_run(options, message):
    with pytest.raises(ValueError, match=message) as caught:
        evaluate([forward, still], **options)
    assert len(caught.value.report.episodes) == 4


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Scenario(" ", {"x": 0}), "name"),
        (lambda: Scenario("s", {}), "initial_state"),
        (lambda: Scenario("s", {"x": 0}, 0), "max_steps"),
        (lambda: EvalRunner([forward], []), "at least one scenario"),
        (lambda: EvalRunner([forward], starts(), baseline_policy="forwards"), "mean 'forward'"),
        (
            lambda: EvalRunner([forward], starts(), SuccessCriteria(), Ruleset([forward])),
            "not both",
        ),
        (lambda: EvalRunner([Track], starts()), "give an instance"),
        (lambda: EvalRunner([forward], starts(), environment=Track), "reset"),
        (lambda: EvalRunner([forward], starts(), repeats=0), "repeats"),
    ],
)
def test_bad_input_is_refused(make, message):
    with pytest.raises(orch.BadInputError, match=message):
        make()


def test_the_defaults_are_the_toy_world_and_its_rules():
    walls = {"left_distance": 30, "right_distance": 30, "goal_direction": "forward"}
    scenarios = [Scenario(f"{n}", walls | {"front_distance": n}) for n in (50, 10)]
    policies = {"on": lambda state: "move_forward", "halt": lambda state: "stop"}
    report = EvalRunner(policies, scenarios).run()
    labels = [each.failure_label for each in report.episodes]
    assert labels == ["", "unsafe_forward_action", "stuck", "stuck"]
    assert report.policy_summary["on"] == {
        "success_rate": 0.5,
        "failure_count": 1,
        "collision_count": 1,
        "stuck_count": 0,
        "unsafe_action_count": 1,
        "average_steps": 1.5,
    }


def test_the_files_hold_what_the_report_does(tmp_path):
    environment = Track({0: {"metrics": {"m": 1}, "events": ["go"]}, 1: {"metrics": {"m": 2.5}}})
    report = evaluate([forward, still], environment=environment)
    report.save(tmp_path)
    episodes = json.loads((tmp_path / "episode_results.json").read_text())
    lines = (tmp_path / "decision_logs.jsonl").read_text().splitlines()
    assert episodes == report.to_dict()["episodes"]
    assert list(map(json.loads, lines)) == [
        log.to_dict() for e in report.episodes for log in e.logs
    ]
    saved = json.loads((tmp_path / "comparison_report.json").read_text())
    assert (tuple(saved), saved) == (KEYS, json.loads(json.dumps(report.without_episodes())))
    assert saved["metric_summary"]["forward"] == {
        "m": {"min": 1, "max": 2.5, "avg": 1.5, "last": 2.5}
    }
    assert saved["outcome_counts"]["forward"] == {"goal": 2, "moving": 2}
    assert saved["failure_cases"][0]["action_trace"] == [0] * 5
    assert saved["action_divergences"][0]["candidate_action_key"] == "0"
    assert (tmp_path / "report.md").read_text() == report.to_markdown()


def test_a_saved_report_is_a_run_like_any_other(tmp_path):
    evaluate([forward, still]).save(tmp_path)
    assert duckdb.sql(f"select count(*) from '{tmp_path}/steps/*.parquet'").fetchall() == [(14,)]
    assert orch.compare(tmp_path).causes == {"require_outcome:goal": (0, 2)}
    assert len(orch.check_rules(tmp_path, Ruleset([require_outcome("moving")])).failures) == 1


def test_runs_judged_by_other_rules_are_not_compared(tmp_path):
    for limit in (1, 2):
        evaluate(rules=[orch.max_steps(limit)]).save(tmp_path / f"{limit}")
    with pytest.raises(orch.BadInputError, match=r"limit=1.*limit=2"):
        orch.compare(tmp_path / "1", tmp_path / "2")


def test_saving_replaces_its_own_results_and_nothing_else(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    evaluate([forward, still]).save(tmp_path)
    evaluate().save(tmp_path)
    assert len(orch.Run(tmp_path).episodes()) == 2
    assert (tmp_path / "notes.txt").read_text() == "mine"
    orch.sweep(orch.Progress(), sim="tests.toy:LineSim", policy="random", out=tmp_path / "sweep")
    with pytest.raises(orch.BadInputError, match="holds a sweep"):
        evaluate().save(tmp_path / "sweep")


def test_the_temporary_run_lasts_as_long_as_anything_can_read_it():
    report = evaluate()
    folder, logs = report.run.path, report.episodes[0].logs
    del report
    gc.collect()
    assert logs[0].outcome == "goal"
    del logs
    gc.collect()
    assert not folder.exists()


def test_names_stay_text_in_markdown():
    text = evaluate([still], [Scenario("<b>|[x](y)", {"position": 0})]).to_markdown()
    assert r"\<b\>\|\[x\](y)" in text
    assert "<b>" not in text
