"""Frames are MuJoCo's own, pixel for pixel."""

from contextlib import closing

import numpy as np
import pytest

from orch_common import panda
from orch_common.errors import BadInputError
from orch_common.v1.common_pb2 import Camera
from orch_sim.drawing import culling, disk
from orch_sim.drawing.checked import Checker
from orch_sim.drawing.context import renderer_name
from tests.services.sim.helpers import (
    BOTH_CAMERAS,
    MAIN_TASKS,
    STILL,
    moving_actions,
    scripted_snapshots,
    snapshots,
    start,
)
from tests.services.sim.plain_renderer import PlainRenderer

pytestmark = pytest.mark.opengl

# The stove is lit and things move in its mirror; a drawer closes, beside the see-through wine rack.
STOVE_AND_DRAWER = [("libero_10", 2), ("libero_10", 3)]


@pytest.fixture
def checker(sim, monkeypatch):
    """One that never compares, so that the tests see nothing but the fast way's own frames."""
    monkeypatch.setattr(sim, "checker", Checker())
    monkeypatch.setattr("orch_sim.drawing.checked._FIRST_CHECKS", ())
    return sim.checker


@pytest.mark.tasks([*MAIN_TASKS, ("robosuite", 2)], STOVE_AND_DRAWER)
def test_frames_along_a_real_episode_are_mujocos(sim, checker, suite, task_id):
    seen, _ = scripted_snapshots(sim, start(suite, task_id, 1))
    # In pairs, so that some frames are drawn over the one just before.
    firsts = np.linspace(0, len(seen) - 2, 4).astype(int)
    states = [seen[first + offset].sim_state for first in firsts for offset in (0, 1)]
    reset = start(suite, task_id, 1, cameras=BOTH_CAMERAS)
    ours = list(sim.render(reset, states))
    assert checker.trusted == renderer_name().startswith("llvmpipe")
    with closing(PlainRenderer(reset)) as plain:
        for state, images in zip(states, ours, strict=True):
            for camera in BOTH_CAMERAS:
                expected = plain.draw(state, camera)
                np.testing.assert_array_equal(images[camera.name].pixels(), expected)


@pytest.mark.parametrize("name", ["frontview", "birdview", "wrist"])
def test_any_camera_at_any_size_is_mujocos(sim, checker, name):
    camera = Camera(name=name, height=203, width=301)
    reset = start("robosuite", 2, cameras=[camera])
    seen = snapshots(sim, reset, moving_actions(2))
    with closing(PlainRenderer(reset)) as plain:
        expected = plain.draw(seen[-1].sim_state, camera)
    np.testing.assert_array_equal(seen[-1].observation.images[name].pixels(), expected)


def test_stored_states_give_the_frames_that_were_sent(sim, checker):
    reset = start("robosuite", 2, 5, cameras=BOTH_CAMERAS)
    seen = snapshots(sim, reset, moving_actions(6))[::-1]
    again = sim.render(reset, [each.sim_state for each in seen])
    assert list(again) == [each.observation.images for each in seen]


def test_interleaved_episodes_see_what_they_would_alone(sim, checker):
    resets = [start("robosuite", *each, cameras=BOTH_CAMERAS) for each in [(2, 0), (2, 1), (1, 0)]]
    episodes, actions = [sim.reset(reset) for reset in resets], moving_actions(3)
    seen = [[episode.step([action])[0].snapshot for episode in episodes] for action in actions]
    for episode, reset, last in zip(episodes, resets, seen[-1], strict=True):
        episode.close()
        assert last.observation.images == snapshots(sim, reset, actions)[-1].observation.images


def test_only_the_last_step_of_a_chunk_is_drawn_and_not_the_episodes_last(sim):
    with closing(sim.reset(start(cameras=[panda.WRIST], max_steps=4))) as episode:
        drawn = [*episode.step([STILL] * 2), *episode.step([STILL] * 2)]
    assert [list(each.snapshot.observation.images) for each in drawn] == [[], ["wrist"], [], []]


def test_a_wrong_frame_is_noticed_and_mujoco_takes_over(sim, monkeypatch, caplog):
    reset, actions = start(cameras=BOTH_CAMERAS), moving_actions(2)
    expected = [each.observation.images for each in snapshots(sim, reset, actions)]
    monkeypatch.setattr(sim, "checker", Checker())
    sim.checker.trusted = True
    monkeypatch.setattr(culling, "gather", lambda *arguments: 0)  # loses every mesh
    seen = [each.observation.images for each in snapshots(sim, reset, actions)]
    assert seen[0] != expected[0]
    assert seen[1:] == expected[1:]
    assert "differed from MuJoCo's" in caplog.text


def test_another_renderer_gets_mujocos_way(sim, checker, monkeypatch):
    monkeypatch.setattr("orch_sim.drawing.checked.renderer_name", lambda: "NVIDIA H100")
    monkeypatch.delattr(culling, "gather")
    (seen,) = snapshots(sim, start(cameras=[panda.AGENTVIEW]), [])
    assert seen.observation.images["agentview"].pixels().std() > 10


@pytest.mark.parametrize(
    ("camera", "message"),
    [(Camera(name="wrsit"), "Did you mean 'wrist'"), (Camera(name="wrist", width=9999), "2048")],
)
def test_a_bad_camera_names_its_fault(sim, camera, message):
    with pytest.raises(BadInputError, match=message):
        sim.reset(start(cameras=[camera]))


def test_a_state_of_another_task_is_refused(sim):
    with pytest.raises(BadInputError, match="stored state"):
        list(sim.render(start(cameras=BOTH_CAMERAS), [np.zeros(3)]))


def test_a_damaged_cache_entry_is_built_again(tmp_path, monkeypatch):
    monkeypatch.setenv("ORCH_CACHE", str(tmp_path))
    asset, array = (("vertex", "0 0 0"),), np.random.default_rng(0).random(1000)
    disk.cached(asset, lambda asset: [array])
    np.testing.assert_array_equal(disk.cached(asset, pytest.fail)[0], array)
    (file,) = (tmp_path / "looks").iterdir()
    damaged = bytearray(file.read_bytes())
    damaged[len(damaged) // 2] ^= 1
    file.write_bytes(damaged)
    np.testing.assert_array_equal(disk.cached(asset, lambda asset: [array])[0], array)
