"""Episodes and actions for the simulator's tests."""

import random
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

from orch_common import panda, wire
from orch_common.v1 import policy_pb2, sim_pb2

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


def scripted_snapshots(sim, reset):
    """A real episode, played by the scripted policy: its snapshots, and how it finished."""
    with pytest.MonkeyPatch.context() as patch:
        # It needs nothing that this environment lacks.
        patch.syspath_prepend(Path(__file__).parents[3] / "services/policy_scripted")
        from orch_scripted.policy import Options, ScriptedPolicy

    suite = next(each for each in sim.describe().suites if each.name == reset.suite)
    reset.max_steps, instruction = suite.max_steps, suite.tasks[reset.task_id].instruction
    with closing(sim.reset(reset)) as episode:
        opening = policy_pb2.Start(instruction=instruction, layout=episode.started.layout)
        policy, seen, done = ScriptedPolicy(Options()).start(opening), [episode.started.snapshot], 0
        while not done:
            transitions = episode.step(policy.act(seen[-1].observation).actions)
            seen += [each.snapshot for each in transitions]
            done = transitions[-1].done
        return seen, episode.finish()


def memory_mb(pid, field="VmRSS"):
    return int(Path(f"/proc/{pid}/status").read_text().split(f"{field}:")[1].split()[0]) / 1024
