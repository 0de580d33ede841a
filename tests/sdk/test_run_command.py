import json

import pytest

import orch
from tests import support
from tests.sdk import rig

RULE = {"type": "require_outcome", "outcome": "goal"}


@pytest.fixture
def config(tmp_path):
    def write(*policies, **changes):
        content = {
            "policies": [{"path": each} for each in policies or ["tests.sdk.rig:forward"]],
            "scenario_sources": [{"type": "python", "path": "tests.sdk.rig:starts"}],
            "environment": {"path": "tests.sdk.rig:Track"},
            "ruleset": {"rules": [RULE]},
        }
        (file := tmp_path / "config.json").write_text(json.dumps(content | changes))
        return file

    return write


def test_a_regression_exits_1_unless_told_not_to(config, tmp_path):
    arguments = (
        "run",
        config("tests.sdk.rig:forward", "tests.sdk.rig:still"),
        "--output-dir",
        tmp_path,
    )
    assert "Regressions: 2" in support.orch(*arguments, status=1).stdout
    support.orch(*arguments, "--no-fail-on-regression", "--junit", tmp_path / "junit.xml")
    assert 'failures="3"' in (tmp_path / "junit.xml").read_text()


def test_the_default_folder_keeps_the_run_before(config, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for policy in ("forward", "still"):
        orch.run_config(config(f"tests.sdk.rig:{policy}"), progress=orch.Progress())
    runs = sorted((tmp_path / "runs").iterdir())
    assert [support.rows(each)[0]["policy"] for each in runs] == ["forward", "still"]
    assert runs[1].name == "latest" and all((each / "report.md").exists() for each in runs)


def test_an_error_exits_3_with_every_file_written(config, tmp_path):
    (tmp_path / "noisy.py").write_text(
        "def policy(state):\n    print('hello')\n    raise SystemExit\n"
    )
    file = config("tests.sdk.rig:forward", "noisy:policy")
    done = support.orch("run", file, "--output-dir", tmp_path / "out", "--json", status=3)
    assert json.loads(done.stdout)["policy_summary"]["forward"]["success_rate"] == 1
    names = {"decision_logs.jsonl", "episode_results.json", "comparison_report.json", "report.md"}
    assert names <= {each.name for each in (tmp_path / "out").iterdir()}


def test_rules_and_criteria_may_be_files_beside_the_config(config, tmp_path):
    (tmp_path / "rules.json").write_text(
        json.dumps({"rules": [{"type": "max_steps", "max_steps": 2}]})
    )
    (tmp_path / "criteria.json").write_text('{"unsafe_forward_min_distance": null}')
    report = orch.run_config(config(ruleset="rules.json"), tmp_path / "out")
    assert [each.failure_label for each in report.episodes] == ["", "max_steps:2"]
    loaded = orch.load_eval_config(config(ruleset=None, success_criteria="criteria.json"))
    assert loaded.success_criteria == orch.SuccessCriteria(unsafe_forward_min_distance=None)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"baseline": "x"}, "Did you mean 'baseline_policy'"),
        ({"policies": []}, "policies: List should have at least 1"),
        ({"policies": [{"path": "tests.sdk.rig:forwards"}]}, "Did you mean 'forward'"),
        ({"scenario_sources": [{"type": "csv", "path": "gone.csv"}]}, r"gone\.csv: No such file"),
        ({"success_criteria": "criteria.json"}, "not both"),
        ({"ruleset": None, "success_criteria": {"must_reach_goal": "maybe"}}, "must_reach_goal"),
        ({"ruleset": {"rules": []}}, "needs a rule"),
        ({"ruleset": {"rules": [{"type": "require_outcomes"}]}}, "Did you mean 'require_outcome'"),
        ({"ruleset": {"rules": [RULE | {"nmae": "x"}]}}, "Did you mean 'name'"),
        ({"ruleset": {"rules": [{"type": "max_steps"}]}}, "needs the key 'max_steps'"),
        ({"environment": {"path": "tests.sdk.rig:Track", "kwargs": {"x": 1}}}, "failed to load"),
    ],
)
def test_a_bad_config_names_the_cause_and_writes_nothing(config, tmp_path, changes, cause):
    with pytest.raises(orch.BadInputError, match=cause):
        orch.run_config(config(**changes), tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_the_written_report_judges_by_the_given_margin(config, tmp_path):
    (tmp_path / "dice.py").write_text(
        "import itertools\n"
        "turns = itertools.count(1)\n"
        "def one(state): return next(turns) + 2\n"
        "def two(state): return next(turns) + 2\n"
    )
    file = config("dice:one", "dice:two", repeats=5)
    for margin, said in ((5, "Gate failed"), (50, "Gate passed")):
        report = orch.run_config(file, tmp_path / "out", margin=margin)
        assert said in (tmp_path / "out/report.md").read_text()
        assert report.passed == (said == "Gate passed")


def test_a_report_is_never_judged_by_a_later_run_in_its_folder(tmp_path):
    policies = {"base": rig.forward, "new": rig.still}
    settings = {"ruleset": orch.Ruleset.from_mapping({"rules": [RULE]}), "environment": rig.Track()}
    first = orch.EvalRunner(policies, rig.starts(), **settings).run(tmp_path)
    orch.EvalRunner(policies, rig.starts(), **settings).run(tmp_path).save(tmp_path)
    orch.EvalRunner(policies | {"new": rig.forward}, rig.starts(), **settings).run(tmp_path)
    with pytest.raises(orch.BadInputError, match="has replaced this one"):
        assert not first.passed
    assert not (tmp_path / "report.md").exists()


def test_an_infinite_metric_does_not_stop_a_comparison():
    track = rig.Track({0: {"metrics": {"range": float("inf"), "speed": 1.0}}})
    report = rig.evaluate([rig.forward, rig.still], environment=track)
    assert [each.measure for each in report.leaderboard.comparisons[0].shifts] == ["mean speed"]
