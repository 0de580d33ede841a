"""The suites are LIBERO's, and every task in them runs."""

import importlib.util
import re
import runpy
from contextlib import closing

import numpy as np
import pytest

from orch_sim.libraries import package_folder
from orch_sim.worlds.stored_states import read_states
from tests.services.sim.helpers import MAIN_SUITES, MAIN_TASKS, moving_actions, sample, start

LIBERO = package_folder("libero") / "libero"
LIBERO_90 = [("libero_90", task_id) for task_id in range(90)]
ROBOSUITE = [("robosuite", task_id) for task_id in range(6)]


@pytest.fixture(scope="module")
def suites(sim):
    return {suite.name: suite for suite in sim.describe().suites}


def test_tasks_have_liberos_order_and_number_of_starts(suites):
    listed = runpy.run_path(str(LIBERO / "benchmark/libero_suite_task_map.py"))["libero_task_map"]
    assert sum(map(len, listed.values())) == 130
    for suite, names in listed.items():
        assert [task.name for task in suites[suite].tasks] == names
        for task in suites[suite].tasks:
            states = read_states(LIBERO / "init_files" / suite / f"{task.name}.pruned_init")
            assert task.initial_states == len(states) == 50


def test_the_protocol_is_openvlas(suites):
    libero = [suites[name] for name in (*MAIN_SUITES, "libero_90")]
    assert [suite.max_steps for suite in libero] == [220, 280, 300, 520, 400]
    assert {(suite.episodes, suite.settle_steps) for suite in libero} == {(50, 10)}


def test_instructions_are_file_names_without_debris(suites):
    for name in (*MAIN_SUITES, "libero_90"):
        for task in suites[name].tasks:
            assert re.fullmatch("[a-z ]+", task.instruction)
            prefix = task.name.removesuffix(task.instruction.replace(" ", "_"))
            assert re.fullmatch(r"([A-Z_]+SCENE\d+_)?", prefix)


def test_mujoco_is_pinned_and_its_build_is_in_the_identity(sim):
    details = sim.describe().identity.details
    assert details["mujoco"] == "3.2.3"
    assert len(details["mujoco_build"]) == 16
    assert details["renderer"]


def test_the_environment_has_no_torch():
    assert importlib.util.find_spec("torch") is None


@pytest.mark.tasks(
    ROBOSUITE + MAIN_TASKS + LIBERO_90, ROBOSUITE + sample(MAIN_TASKS, 4) + LIBERO_90
)
def test_a_task_resets_and_steps_with_a_layout_that_names_its_goals(sim, suite, task_id):
    with closing(sim.reset(start(suite, task_id, 3))) as episode:
        started, transitions = episode.started, episode.step(moving_actions(3))
    before, after = started.snapshot.observation, transitions[-1].snapshot.observation
    assert np.linalg.norm(after.state[:3] - before.state[:3]) > 0.005
    bodies = [body.name for body in started.layout.bodies]
    assert len(set(bodies)) == len(bodies) == len(after.scene.poses)
    np.testing.assert_array_equal(after.scene.poses[bodies.index("hand"), :3], after.state[:3])
    named = {*bodies, *(region.name for region in started.layout.regions)}
    assert {name for goal in started.goals for name in goal.arguments} <= named
    assert len(started.snapshot.goals) == len(started.goals) > 0
