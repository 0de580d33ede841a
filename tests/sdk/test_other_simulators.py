import re
import subprocess
import sys
from typing import ClassVar

import gymnasium
import numpy as np
import pytest

import orch
from orch import GymnasiumEnvironmentAdapter, GymnasiumSim, Scenario
from orch_common.environments.gymnasium import reported_success
from orch_common.values import jsonable
from tests import support
from tests.sdk.rig import evaluate

PUCK = support.ROOT / "examples/mujoco"
PUCK_OPTIONS = {"mjcf": PUCK / "puck.xml", "goal": "puck,target", "noise": 0.3, "substeps": 5}


def balance(observation):
    return int(observation @ [0.1, 0.5, 10, 2] > 0)


def balancing(seen):
    return balance(seen.state)


class Dial(gymnasium.Env):
    """Writes every observation into one array, and reports its own success."""

    metadata: ClassVar = {"render_modes": ["rgb_array"]}
    action_space = gymnasium.spaces.Box(-1, 1, (1, 2), np.float32)
    observation_space = gymnasium.spaces.Box(-9, 9, (1,))

    def __init__(self, render_mode=None):
        self.angle = np.zeros(1)

    def reset(self, seed=None, options=None):
        self.angle[:] = options["angle"] if options else -seed
        return self.angle, {}

    def step(self, action):
        assert self.action_space.contains(action)
        self.angle += action.sum()
        there = bool(self.angle[0] >= 2)
        return self.angle, -1, there, False, {"is_success": there, "secret": 1}

    def render(self):
        return np.full((2, 3, 3), 100 + self.angle[0], np.uint8)


def sweep(out, **settings):
    return orch.sweep(orch.Progress(), out=out, **settings)


def test_the_adapter_seeds_scores_and_labels_cartpole():
    policies = {"good": lambda state: balance(state["observation"]), "left": lambda state: 0}
    environment = GymnasiumEnvironmentAdapter(gymnasium.make("CartPole-v1", max_episode_steps=60))
    rules = [orch.require_metric("episode_return", ">=", 50)]
    good, left = evaluate(policies, [Scenario("s", {"seed": 3}, 100)], rules, environment).episodes
    assert (good.success, good.terminal_outcome, left.success) == (True, "truncated", False)
    start = gymnasium.make("CartPole-v1").reset(seed=3)[0].tolist()
    assert good.logs[0].state == left.logs[0].state == {"observation": start}
    assert (good.logs[-1].failure_label, good.logs[-1].events) == ("timeout", ["episode_truncated"])


@pytest.mark.parametrize(
    ("policy", "ending"),
    [(balance, ("truncated", "")), (lambda _: 0, ("terminated_failure", "terminated_failure"))],
)
def test_cartpole_is_judged_by_its_threshold_and_not_by_its_last_reward(policy, ending):
    environment = GymnasiumEnvironmentAdapter(gymnasium.make("CartPole-v1"))
    scenario = Scenario("s", {"seed": 3})
    step = environment.step(policy(environment.reset(scenario)["observation"]), scenario)
    while not step.terminal:
        step = environment.step(policy(step.next_state["observation"]), scenario)
    assert (step.outcome, step.failure_label) == ending


def test_a_scenario_without_a_seed_starts_the_same_for_every_policy():
    environment = GymnasiumEnvironmentAdapter(gymnasium.make("CartPole-v1"))
    first, again, other = (
        environment.reset(Scenario(name, {"kind": "calm"}))["observation"].tolist()
        for name in "aab"
    )
    assert first == again != other


@pytest.mark.parametrize("flag", [False, True])
def test_success_may_be_reported_as_an_array_of_one(flag):
    assert reported_success(jsonable({"success": np.array([flag])})) is flag


def test_the_adapter_believes_an_environment_that_reports_success():
    environment = GymnasiumEnvironmentAdapter(Dial(), info_keys=["is_success"])
    scenario = Scenario("s", {"seed": 0}, 5, {"reset_options": {"angle": 1}})
    environment.reset(scenario)
    step = environment.step(np.ones((1, 2), np.float32), scenario)
    assert (step.outcome, step.events) == (
        "terminated_success",
        ["episode_terminated", "reward_negative"],
    )
    assert step.info["gymnasium"]["raw_info"] == {"is_success": True}


def test_a_vector_environment_is_refused():
    with pytest.raises(orch.BadInputError, match="vector environment"):
        GymnasiumEnvironmentAdapter(gymnasium.make_vec("CartPole-v1", 2))


def test_a_sweep_gives_chunks_and_frames_to_any_environment(tmp_path):
    class Watcher:
        cameras = "render"

        def act(self, seen):
            assert seen.images["render"][0, 0, 0] == 100 + seen.state[0]
            return [[0.5, 0.5]] * 2

    tally = sweep(tmp_path, sim=GymnasiumSim(Dial), policy=Watcher(), episodes=3, max_steps=3).tally
    assert (tally.successes, tally.failures, tally.errors) == (2, 1, 0)
    assert [row["state"] for row in support.rows(tmp_path, "steps")[:2]] == [[0], [1]]


def test_without_any_notion_of_success_returns_are_still_compared(tmp_path):
    policies = {"spin": lambda seen: [2.0], "rest": lambda seen: [0.0]}
    summary = sweep(
        tmp_path, sim=GymnasiumSim("Pendulum-v1"), policy=policies, episodes=4, max_steps=20
    )
    assert summary.tally.unknown == 8
    comparison = orch.compare(tmp_path)
    assert comparison.shifts[0].measure == "return"
    assert not comparison.gate().passed


def test_a_slippery_world_is_sampled_though_its_start_is_fixed(tmp_path):
    tally = sweep(tmp_path, sim=GymnasiumSim("FrozenLake-v1"), policy=lambda seen: 1).tally
    assert (tally.scored, tally.repeats) == (50, 0)


def test_a_misspelt_environment_is_bad_input():
    with pytest.raises(orch.BadInputError, match="Did you mean: `CartPole`"):
        GymnasiumSim("CartPol-v1")


def test_gymnasium_gives_the_same_in_process_and_through_the_service(tmp_path):
    settings = {"policy": balancing, "episodes": 3, "max_steps": 40, "workers": 1}
    sweep(
        tmp_path / "a",
        sim="orch:GymnasiumSim",
        sim_option={"env": "CartPole-v1", "success_return": 40},
        **settings,
    )
    served = sweep(
        tmp_path / "b", sim_option={"gymnasium": "CartPole-v1", "success_return": 40}, **settings
    )
    assert served.tally.successes == 3
    assert support.rows(tmp_path / "a", "steps") == support.rows(tmp_path / "b", "steps")


def test_an_environment_serves_itself_from_its_own_python(tmp_path):
    address = f"unix:{tmp_path}/s"
    options = ["--listen", address, "--option", "gymnasium=CartPole-v1", "--lifeline"]
    command = [sys.executable, "-m", "orch_common.environments", *options]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as server:
        assert any("Serving" in line for line in server.stderr)
        assert (
            sweep(tmp_path / "run", sim=address, policy=balancing, episodes=1).tally.successes == 1
        )


def test_a_mujoco_world_runs_through_the_service(tmp_path):
    policies = [f"{PUCK}/puck.py:{name}" for name in ("damped", "undamped")]
    sweep(tmp_path, policy=policies, sim_option=PUCK_OPTIONS, episodes=12, max_steps=80, workers=1)
    comparison = orch.compare(tmp_path)
    assert (comparison.evidence.counts.base_successes, comparison.verdict) == (12, "worse")


@pytest.mark.opengl
def test_a_regression_in_a_mujoco_world_is_filmed_side_by_side(tmp_path):
    policies = [f"{PUCK}/puck.py:{name}" for name in ("damped", "undamped")]
    sweep(
        tmp_path / "run",
        policy=policies,
        sim_option=PUCK_OPTIONS,
        episodes=3,
        max_steps=50,
        workers=1,
    )
    board = orch.leaderboard(tmp_path / "run")
    orch.write_comparison(board, html=tmp_path / "page.html", videos=2)
    assert (tmp_path / "page.html").read_text().count("<video ") == 2
    assert len(list(tmp_path.glob("page_files/*.mp4"))) == 2


def test_the_example_in_the_docs_gives_each_repeat_a_start_of_its_own():
    page = (support.ROOT / "docs/simulators.md").read_text()
    [example] = re.findall(r"```python\n(.*?)```", page, re.S)
    exec(example, names := {})
    episodes = names["report"].episodes
    assert len({str(each.logs[0].state) for each in episodes}) == 5
    assert not any(each.success for each in episodes)
