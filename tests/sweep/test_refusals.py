import json

import pytest

import orch
from orch_common.v1 import common_pb2
from tests import support
from tests.toy import Walker


def walker(**declared):
    return type("Declared", (Walker,), declared)


OPPOSITE_GRIPPER = common_pb2.ActionSpec(gripper=common_pb2.GRIPPER_HIGH_OPENS)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"suite": "lime"}, "Unknown suite 'lime'. Did you mean 'line'"),
        ({"tasks": "1,3"}, "no task 3"),
        ({"tasks": "2-1"}, "not a task number or a range"),
        ({"episdes": 3}, "Did you mean 'episodes'"),
        ({"episodes": 0}, "episodes: Input should be greater than or equal to 1"),
        ({"episodes": 51}, "has 50 initial states"),
        ({"first_episode": 50}, "has 50 initial states"),
        ({"policy": "randon"}, "Did you mean 'random'"),
        ({"policy": ["random", "random"]}, "Two policies are called 'random'"),
        ({"policy": "random", "policy_option": "chunks=2"}, "Did you mean 'chunk'"),
        ({"policy": "one=random", "policy_option": "onee.chunk=2"}, "Did you mean 'one'"),
        ({"policy": "random", "policy_option": "cameras=tip"}, "Did you mean 'top'"),
        ({"policy": "tests.toy:Walkr"}, "Did you mean 'Walker'"),
        ({"policy": "no_such_module:Policy"}, "Cannot import 'no_such_module'"),
        ({"policy": "localhost:1", "policy_option": "a=b"}, "already running"),
        ({"policy": walker(action_spec=OPPOSITE_GRIPPER)}, "Gripper sign: .* GRIPPER_HIGH_OPENS"),
        ({"policy": walker(cameras=[common_pb2.Camera(name="top", height=8, width=8)])}, "needs"),
        ({"latency": 0.1}, "does not support --latency"),
    ],
)
def test_a_mistake_is_refused_before_anything_is_written(sweep, run, settings, message):
    with pytest.raises(orch.BadInputError, match=message):
        sweep(**settings)
    assert not run.exists()


def test_a_folder_of_other_files_is_never_written_to(sweep, run):
    run.mkdir()
    (run / "thesis.tex").touch()
    with pytest.raises(orch.BadInputError, match="not a run folder"):
        sweep(resume=True)
    assert [file.name for file in run.iterdir()] == ["thesis.tex"]


def test_an_option_with_a_label_reaches_only_that_policy(sweep):
    summary = sweep(
        policy={"v1.0": Walker, "v2": Walker}, policy_option=["v1.0.speed=0", "speed=2"]
    )
    assert {score.policy: score.tally.rate for score in summary.scores} == {"v1.0": 0, "v2": 1}


def test_secrets_among_the_options_are_not_printed_or_stored(run):
    flags = ["--sim", "tests.toy:LineSim", "--policy", f"{__name__}:Hosted", "--out", run]
    result = support.orch("sweep", *flags, "--policy-option", "api_key=hunter2")
    assert "hunter2" not in result.stdout + result.stderr + (run / "manifest.json").read_text()


class Hosted(Walker):
    def __init__(self, api_key):
        super().__init__()


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.yaml", "\ufeffsuite: [libero_goal]\r\ntasks: 0,3-4\r\nmax-steps: 9\r\nepisodes: 5\r\n"),
        ("a.json", '{"suite": "libero_goal", "tasks": [0, "3-4"], "max_steps": 9}'),
        ("a.toml", 'suite = "libero_goal"\ntasks = [0, 3, 4]\nmax_steps = 9'),
    ],
)
def test_flags_override_a_config_file(tmp_path, name, content):
    (tmp_path / name).write_bytes(content.encode())
    flags = ["--config", name, "--episodes", 2, "--dry-run", "--json"]
    tasks = json.loads(support.orch("sweep", *flags, cwd=tmp_path).stdout)["plan"]["tasks"]
    planned = [(task["task_id"], task["episodes"], task["max_steps"]) for task in tasks]
    assert planned == [(0, 2, 9), (3, 2, 9), (4, 2, 9)]


def test_a_misspelt_config_key_is_bad_input(tmp_path):
    (tmp_path / "a.yaml").write_text("max_step: 3")
    result = support.orch("sweep", "--config", "a.yaml", cwd=tmp_path, status=2)
    assert "Did you mean 'max_steps'" in result.stderr


def test_a_key_with_no_value_takes_its_default():
    plan = orch.preview(policy=None, suite=None, policy_option=None, sim=None, seed=None).plan
    assert (plan.policies, plan.suites) == (("scripted",), ["robosuite"])
