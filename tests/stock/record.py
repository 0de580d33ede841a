"""Runs stock LIBERO for the parity tests: arguments pickled in one file, results in another.

The process is its own because stock LIBERO and the simulator set up robosuite differently.
"""

import functools
import gc
import pickle
import sys
from pathlib import Path
from unittest import mock

import numpy as np

from tests.stock.environment import CAMERAS, StockTask

# isort: split
from robosuite.utils.binding_utils import MjSim
from robosuite.utils.transform_utils import quat2axisangle


def skip_episodes(task, count):
    """Real resets. Only compiling the same XML again and again, which takes a second, is spared."""
    compile_once = functools.cache(lambda xml: compiled(MjSim.from_xml_string, xml))

    def fresh_sim(xml):
        model, positions, quaternions = compile_once(xml)
        model.body_pos, model.body_quat = positions, quaternions
        return MjSim(model)

    if count:
        compile_once(task.env.env.model.get_xml())
    with mock.patch.object(MjSim, "from_xml_string", fresh_sim), mock.patch("gc.collect"):
        for _ in range(count):
            task.env.reset()
            gc.collect(1)


def compiled(compile_xml, xml):
    model = compile_xml(xml).model._model
    return model, model.body_pos.copy(), model.body_quat.copy()


def state_of(observation):
    turn = quat2axisangle(observation["robot0_eef_quat"])
    return np.concatenate([observation["robot0_eef_pos"], turn, observation["robot0_gripper_qpos"]])


def record(task, index, actions, frames_at):
    """`frames_at` counts the actions taken so far. Other frames are not drawn, to save time."""
    no_drawing = mock.patch.object(MjSim, "render", return_value=np.zeros((256, 256, 3), np.uint8))
    with no_drawing:
        task.start(index)
        model, data = task.env.sim.model, task.env.sim.data
        start = [each.copy() for each in (data.qpos, data.qvel, model.body_pos, model.body_quat)]
        states, verdicts, frames = [state_of(task.settle())], [], {}
    for taken, action in enumerate(actions, start=1):
        if taken in frames_at:
            observation, _, done, _ = task.env.step(action)
            frames[taken] = {name: observation[key][::-1] for name, key in CAMERAS.items()}
        else:
            with no_drawing:
                observation, _, done, _ = task.env.step(action)
        states.append(state_of(observation))
        verdicts.append(bool(done))
    return {"start": start, "states": np.array(states), "verdicts": verdicts, "frames": frames}


def main(suite, task_id, episodes, actions, frames_at):
    task, recordings, resets = StockTask(suite, task_id, cameras=bool(frames_at)), {}, 0
    for index in episodes:
        skip_episodes(task, index - resets)
        recordings[index], resets = record(task, index, actions, frames_at), index + 1
    return recordings


if __name__ == "__main__":
    request, result = map(Path, sys.argv[1:])
    result.write_bytes(pickle.dumps(main(**pickle.loads(request.read_bytes()))))
