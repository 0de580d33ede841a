"""Episodes and actions for the simulator's tests."""

import random
from contextlib import closing

import numpy as np

from orch_common import panda, wire
from orch_common.v1 import sim_pb2

BOTH_CAMERAS = [panda.AGENTVIEW, panda.WRIST]
MAIN_SUITES = ("libero_spatial", "libero_object", "libero_goal", "libero_10")
MAIN_TASKS = [(suite, task_id) for suite in MAIN_SUITES for task_id in range(10)]
STILL = np.array([0, 0, 0, 0, 0, 0, -1.0])


def sample(tasks, count):
    return sorted(random.Random(0).sample(tasks, count))


def start(suite="robosuite", task_id=0, init_index=0, **fields):
    return sim_pb2.Reset(suite=suite, task_id=task_id, init_index=init_index, **fields)


def moving_actions(count, seed=0):
    """A new direction every five steps, mostly downwards. Some pass the range; some do not turn."""
    legs = np.random.default_rng(seed).uniform(-1.2, 1.2, (count // 5 + 1, 7))
    legs[:, 2] -= 0.5
    legs[:, 3:6] *= 0.5
    legs[1::3, 3:6] = 0
    return list(legs.repeat(5, axis=0)[:count])


def snapshots(sim, reset, actions):
    """The first, and one after each action."""
    with closing(sim.reset(reset)) as episode:
        return [episode.started.snapshot, *(episode.step([each])[0].snapshot for each in actions)]


def exactly(snapshots):
    """In a form that compares equal only if every bit is."""
    return [wire.encode_snapshot(each).SerializeToString(deterministic=True) for each in snapshots]
