"""Against stock LIBERO, run live. `--all-tasks` runs every task instead of a sample."""

import pickle
import random
import subprocess
import sys

import numpy as np
import pytest

from orch_sim.suites import all_suites
from tests.services.sim.helpers import (
    BOTH_CAMERAS,
    MAIN_TASKS,
    moving_actions,
    sample,
    snapshots,
    start,
)

# Tabletop, floor, kitchen, living room and study. The kitchen's stove is lit.
SCENE_TYPES = [
    ("libero_spatial", 4),
    ("libero_object", 0),
    ("libero_10", 8),
    ("libero_10", 0),
    ("libero_10", 5),
]
# Its open drawer makes every reset draw more random numbers than the one before.
DRAWER_TASK = ("libero_spatial", 4)


@pytest.fixture
def stock(tmp_path):
    def record(**request):
        files = [tmp_path / "request", tmp_path / "result"]
        files[0].write_bytes(pickle.dumps(request))
        command = [sys.executable, "-m", "tests.stock.record", *files]
        subprocess.run(command, check=True, stdin=subprocess.DEVNULL, cwd=tmp_path)
        return pickle.loads(files[1].read_bytes())

    return record


@pytest.mark.opengl  # stock cannot be imported without it
@pytest.mark.tasks(MAIN_TASKS, [DRAWER_TASK, *sample(MAIN_TASKS, 1)])
def test_first_and_late_episodes_start_and_move_as_stock(sim, stock, suite, task_id):
    late = random.Random(f"{suite} {task_id}").randrange(25, 50)
    actions = moving_actions(30, seed=task_id)
    theirs = stock(suite=suite, task_id=task_id, episodes=[0, late], actions=actions, frames_at=[])
    world = all_suites()[suite].loaders[task_id]()
    for index in (late, 0):
        world.start(index, 0)
        started = [world.data.qpos, world.data.qvel, world.model.body_pos, world.model.body_quat]
        for mine, expected in zip(started, theirs[index]["start"], strict=True):
            np.testing.assert_array_equal(mine, expected)
        ours = snapshots(sim, start(suite, task_id, index), actions)
        states = np.array([each.observation.state for each in ours])
        assert np.ptp(states[:, :3], axis=0).max() > 0.05
        np.testing.assert_array_equal(states, theirs[index]["states"])
        assert [all(each.goals) for each in ours[1:]] == theirs[index]["verdicts"]


@pytest.mark.opengl
@pytest.mark.tasks(SCENE_TYPES, SCENE_TYPES[1:3])
def test_frames_are_stocks(sim, stock, suite, task_id, record_property):
    actions, frames_at = moving_actions(12), [1, 6, 12]
    theirs = stock(suite=suite, task_id=task_id, episodes=[0], actions=actions, frames_at=frames_at)
    ours = snapshots(sim, start(suite, task_id, cameras=BOTH_CAMERAS), actions)
    for taken in frames_at:
        for camera, expected in theirs[0]["frames"][taken].items():
            pixels = ours[taken].observation.images[camera].pixels()
            error = np.abs(pixels.astype(int) - expected).mean()
            record_property("frame_error", error)
            assert expected.std() > 10
            assert error < 0.05
