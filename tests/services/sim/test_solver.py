"""The solver's shortcut against MuJoCo's own solver. `--all-tasks` runs every main task."""

from contextlib import closing

import mujoco
import numpy as np
import pytest

from orch_sim.physics import native, solver
from orch_sim.sim import PandaSim
from tests.services.sim.helpers import (
    MAIN_TASKS,
    exactly,
    moving_actions,
    sample,
    scripted_snapshots,
    snapshots,
    start,
)

SOLVES_A_STEP = 75
ROBOSUITE = [("robosuite", task_id) for task_id in range(6)]


@pytest.fixture
def without_shortcut(monkeypatch):
    def play(episode):
        with monkeypatch.context() as patch, closing(PandaSim()) as sim:
            patch.setattr(solver, "_solves_as_assumed", lambda model: False)
            return episode(sim)

    return play


@pytest.mark.tasks(MAIN_TASKS + ROBOSUITE, [ROBOSUITE[1], *sample(MAIN_TASKS, 3)])
def test_grasps_and_collisions_come_out_as_with_mujocos_solver(
    sim, without_shortcut, suite, task_id
):
    def episodes(sim):
        crashing = snapshots(sim, start(suite, task_id, 1), moving_actions(80, task_id))
        return exactly(scripted_snapshots(sim, start(suite, task_id))[0] + crashing)

    assert episodes(sim) == without_shortcut(episodes)


def test_most_solves_take_the_shortcut(sim, without_shortcut):
    def mujocos_solves(sim):
        with closing(sim.reset(start("libero_goal"))) as episode:
            counter = episode._world.data.timer[mujoco.mjtTimer.mjTIMER_CONSTRAINT]
            before = counter.number
            episode.step(moving_actions(10))
            return counter.number - before

    assert without_shortcut(mujocos_solves) == 10 * SOLVES_A_STEP
    assert mujocos_solves(sim) < 5 * SOLVES_A_STEP


def test_mujocos_structures_are_laid_out_as_assumed(sim):
    with closing(sim.reset(start("libero_goal"))) as episode:
        data = episode._world.data
    (fields,) = native.fields_of(data)
    assert (fields["nefc"], fields["ncon"]) == (data.nefc, data.ncon)
    for name in native.DATA.names:
        if name.startswith("efc_"):
            assert fields[name] == getattr(data, name).ctypes.data
    for name, (_, offset) in native.CONTACT.fields.items():
        column = getattr(data.contact, name)
        assert column.ctypes.data == fields["contact"] + np.uintp(offset)
        assert column.strides[0] == native.CONTACT.itemsize
