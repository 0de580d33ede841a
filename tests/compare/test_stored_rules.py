import json
import time

import pyarrow as pa
import pytest

import orch
from orch import Ruleset, custom_rule, forbid_failure, max_steps, require_metric, require_outcome
from orch.run.rollout import PIECE_STEPS
from orch.store.manifest import Manifest
from orch.store.schema import StoredEpisode
from orch.store.writer import RunWriter
from tests import support
from tests.compare.runs import make_plan, make_row, write_run
from tests.toy import LineSim, Walker


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """Targets are 1 to 4 away. One policy needs a step for each, and the other overshoots."""
    out, policies = tmp_path_factory.mktemp("rules"), {"walk": Walker(1.0), "leap": Walker(5.0)}
    orch.sweep(orch.Progress(), sim=LineSim(), policy=policies, tasks="0", max_steps=3, out=out)
    return out


def failures(run, rule):
    check = orch.check_rules(run, Ruleset([rule]))
    return {each.episode_id.removesuffix("/7/text"): each.failure.step for each in check.failures}


@pytest.mark.parametrize(
    ("rule", "expected"),
    [
        (require_outcome("success"), {"walk/line/0/3": None}),
        (max_steps(2), {"walk/line/0/2": 2, "walk/line/0/3": 2}),
        (require_metric("hand.x", "<=", 4), {f"leap/line/0/{n}": 0 for n in range(4)}),
        (require_metric("action.move", "<", 2), {f"leap/line/0/{n}": 0 for n in range(4)}),
        (require_metric("state.position", "!=", 3), {"walk/line/0/2": 2, "walk/line/0/3": 2}),
        (require_metric("target.moved", "<", 0.01), {}),
        (require_outcome("goal_met"), {"walk/line/0/3": None}),
    ],
)
def test_rules_see_a_sweeps_outcomes_events_and_scene(run, rule, expected):
    assert failures(run, rule) == expected


def test_a_sweeps_cause_of_failure_is_a_label(run):
    (cause,) = orch.Run(run).episodes(["terminal_failure"])["terminal_failure"].drop_null()
    assert list(failures(run, forbid_failure(cause.as_py()))) == ["walk/line/0/3"]


def test_a_misspelt_label_is_refused_since_it_would_always_pass(run):
    with pytest.raises(orch.BadInputError, match="Did you mean 'collision'"):
        failures(run, forbid_failure("colision"))


def test_a_custom_rule_reads_the_steps(run):
    def ends_on_target(episode):
        position, target = episode.terminal_log.next_state["observation"]
        return position == target == episode.terminal_log.metrics["hand.x"]

    assert len(failures(run, custom_rule(ends_on_target))) == 5


def test_rules_from_a_file_gate_a_run_and_can_define_success(run, tmp_path):
    rule = {
        "type": "require_metric",
        "metric": "hand.x",
        "operator": "<=",
        "value": 4,
        "name": "far",
    }
    (file := tmp_path / "rules.json").write_text(json.dumps({"rules": [rule]}))
    assert "4 of 8 episodes broke a rule" in support.orch("rules", run, file, status=1).stdout
    assert orch.compare(run, rules=file).causes == {"far": (0, 4)}


def test_latency_is_that_of_the_steps_at_which_the_policy_was_asked(tmp_path):
    def slow(seen):
        time.sleep(0.02)
        return [[0.25, 0]] * 4

    orch.sweep(orch.Progress(), sim=LineSim(), policy=slow, tasks=0, episodes=1, out=tmp_path)
    for aggregate in ("mean", "min", "last"):
        assert not failures(tmp_path, require_metric("latency_ms", ">", 19, aggregate=aggregate))


def test_a_label_that_a_run_could_not_show_is_refused(tmp_path):
    run = write_run(tmp_path, {"base": "+"})
    with pytest.raises(orch.BadInputError, match="drop takes object poses"):
        failures(run, forbid_failure("drop"))
    assert not failures(run, forbid_failure("stall"))


def test_a_long_episode_keeps_its_metrics(tmp_path):
    steps = pa.table({"reward": [0.0] * PIECE_STEPS + [2.0]})
    plan = make_plan(["base"], 1, 1)
    with RunWriter(tmp_path, Manifest(plan=plan)) as writer:
        writer.add(StoredEpisode(make_row(next(plan.episodes(7)), "+"), steps))
    assert not failures(tmp_path, require_metric("reward", "==", 2))


def test_a_metric_that_no_episode_has_is_refused(run):
    with pytest.raises(orch.BadInputError, match=r"Did you mean 'target\.moved'"):
        failures(run, require_metric("target.movd", "<", 1))


def test_unnamed_elements_go_by_number(tmp_path):
    run = write_run(tmp_path, {"base": "++"}, actions=lambda each: [[0.0, each.init_index]])
    assert list(failures(run, require_metric("action.1", "<", 1))) == ["base/toy/0/1"]
