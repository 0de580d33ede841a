"""An episode depends on its Reset and its actions, and on nothing else."""

from contextlib import ExitStack, closing

import numpy as np
import pytest

from orch_common.errors import BadInputError, FaultError
from orch_common.v1 import sim_pb2
from orch_sim.sim import PandaSim
from tests.services.sim.helpers import (
    STILL,
    exactly,
    moving_actions,
    scripted_snapshots,
    snapshots,
    start,
)

DRAWER = ("libero_spatial", 4)
STOVE = ("libero_goal", 7)
CLOSE = np.array([0, 0, -0.5, 0.3, 0, 0, 1.0])


def alone(reset, actions):
    with closing(PandaSim()) as fresh:
        return exactly(snapshots(fresh, reset, actions))


def start_hash(sim, reset):
    with closing(sim.reset(reset)) as episode:
        return episode.started.start_hash


@pytest.mark.parametrize("task", [DRAWER, ("robosuite", 2)])
def test_an_episode_after_one_that_closed_the_gripper_equals_it_alone(sim, task):
    snapshots(sim, start(*task, 9), [CLOSE] * 10)
    reset, actions = start(*task, 4), moving_actions(10)
    assert exactly(snapshots(sim, reset, actions)) == alone(reset, actions)


def test_a_lit_stove_does_not_outlast_its_episode(sim):
    seen, finished = scripted_snapshots(sim, start(*STOVE))
    assert finished.verdict == sim_pb2.VERDICT_SUCCESS
    assert exactly(snapshots(sim, start(*STOVE), [])) == exactly(seen[:1])
    assert seen[0].sim_state[-1] <= 0


def test_interleaved_episodes_equal_serial_ones(sim):
    resets = [start(*DRAWER, 7), start(*DRAWER, 2), start(*STOVE), start(*DRAWER, 2, seed=1)]
    plans = [moving_actions(20, seed) for seed in range(len(resets))]
    with ExitStack() as stack:
        episodes = [stack.enter_context(closing(sim.reset(reset))) for reset in resets]
        seen = [[episode.started.snapshot] for episode in episodes]
        for actions in zip(*plans, strict=True):
            for episode, action, own in zip(episodes, actions, seen, strict=True):
                own.append(episode.step([action])[0].snapshot)
    for reset, actions, own in zip(resets, plans, seen, strict=True):
        assert exactly(own) == exactly(snapshots(sim, reset, actions))


def test_a_chunk_equals_its_single_steps(sim):
    actions = moving_actions(7)
    with closing(sim.reset(start())) as episode:
        chunk = [each.snapshot for each in episode.step(actions)]
    assert exactly(chunk) == exactly(snapshots(sim, start(), actions)[1:])


def test_the_start_hash_covers_fixtures(sim):
    """The simulator's seed moves the cabinet and the stove, but not the stored state."""
    first, other = (start_hash(sim, start(*STOVE, seed=seed)) for seed in (0, 1))
    assert first != other
    assert first == start_hash(sim, start(*STOVE, max_steps=5))


def test_every_index_and_seed_gives_robosuite_another_start(sim):
    resets = [start("robosuite", 1, index, seed=seed) for index in (0, 1, 10**9) for seed in (0, 1)]
    assert len({start_hash(sim, reset) for reset in resets}) == len(resets)


def test_a_reset_leaves_numpys_global_generator_alone(sim):
    np.random.seed(5)
    start_hash(sim, start(*DRAWER, 1, seed=3))
    assert np.random.random() == np.random.RandomState(5).random()


def test_the_axis_angle_runs_past_pi(sim):
    seen = snapshots(sim, start(*STOVE), [np.array([0, 0, 0, 0.3, 0, 0, -1])] * 5)
    assert np.linalg.norm(seen[-1].observation.state[3:6]) > np.pi + 0.05


def test_a_chunk_stops_at_the_step_limit(sim):
    with closing(sim.reset(start(max_steps=3))) as episode:
        assert [each.done for each in episode.step([STILL] * 7)] == [False, False, True]
        with pytest.raises(BadInputError, match="over"):
            episode.step([STILL])
        assert episode.finish().verdict == sim_pb2.VERDICT_FAILURE


def test_a_grasp_shows_in_the_contacts(sim):
    seen, finished = scripted_snapshots(sim, start("robosuite", 0))
    with closing(sim.reset(start())) as episode:
        names = [body.name for body in episode.started.layout.bodies]
    first, last = (
        {frozenset(names[body] for body in pair) for pair in each.observation.scene.contacts}
        for each in (seen[0], seen[-1])
    )
    assert first == {frozenset({"red_cube", "table"})}
    assert last == {frozenset({"red_cube", f"{side}_finger"}) for side in ("left", "right")}
    assert finished.success_after_settling is None, "a lifted cube is meant to be held"


def test_a_success_that_lasts_holds_after_settling(sim):
    _, finished = scripted_snapshots(sim, start("robosuite", 1))
    assert (finished.verdict, finished.success_after_settling) == (sim_pb2.VERDICT_SUCCESS, True)
    assert finished.physics_s > finished.rendering_s


def test_a_success_in_mid_air_stands_but_does_not_hold_after_settling(sim, monkeypatch):
    monkeypatch.setattr("orch_sim.worlds.robosuite_worlds.Lift.success_outlasts_grip", True)
    _, finished = scripted_snapshots(sim, start("robosuite", 0))
    assert (finished.verdict, finished.success_after_settling) == (sim_pb2.VERDICT_SUCCESS, False)


def test_during_a_delay_the_arm_goes_on_to_its_last_target(sim):
    def after(delay_s):
        with closing(sim.reset(start())) as episode:
            episode.step([np.array([1, 0, 0, 0, 0, 0, -1])])
            return episode.step([STILL], delay_s)[0].snapshot

    prompt, late = after(0), after(0.5)
    assert (prompt.time, late.time) == (0.1, 0.6)
    assert 0.02 < late.observation.state[0] - prompt.observation.state[0] < 0.05


def test_a_delay_counts_against_the_step_limit(sim):
    with closing(sim.reset(start(max_steps=10))) as episode:
        assert len(episode.step([STILL] * 10, delay_s=0.3)) == 4
    with closing(sim.reset(start(max_steps=10))) as episode:
        assert [each.done for each in episode.step([STILL] * 2, delay_s=1e6)] == [True]


@pytest.mark.parametrize(
    ("bad", "delay_s", "message"),
    [
        (np.zeros(6), 0, "7 numbers"),
        (np.full(7, np.nan), 0, "not finite"),
        ("close_gripper", 0, "7 numbers"),
        (STILL, -1, "delay"),
        (STILL, np.nan, "delay"),
        (STILL, 1e6, "delay"),
    ],
)
def test_a_bad_step_applies_nothing(sim, bad, delay_s, message):
    with closing(sim.reset(start())) as episode:
        with pytest.raises(BadInputError, match=message):
            episode.step([CLOSE, bad], delay_s)
        after = episode.step([STILL])[0].snapshot
    assert exactly([after]) == exactly(snapshots(sim, start(), [STILL])[1:])


@pytest.mark.parametrize(
    ("reset", "message"),
    [
        (start("libero_spacial"), "Did you mean 'libero_spatial'"),
        (start("libero_goal", 10), "tasks 0 to 9"),
        (start("libero_goal", 0, 50), "states 0 to 49"),
        (start(seed=2**32), "seed"),
    ],
)
def test_a_bad_reset_names_its_fault(sim, reset, message):
    with pytest.raises(BadInputError, match=message):
        sim.reset(reset)


def test_an_unstable_simulation_is_an_error_and_harms_no_other_episode(sim):
    expected = exactly(snapshots(sim, start(), [STILL]))
    with closing(sim.reset(start())) as episode:
        episode._world.data.qvel[-1] = 1e12
        episode._saved.save()
        with pytest.raises(FaultError, match="unstable"):
            episode.step([STILL])
    assert exactly(snapshots(sim, start(), [STILL])) == expected
