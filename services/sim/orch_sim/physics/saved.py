"""Lets episodes take turns on one model."""

import mujoco
import numpy as np


def changing_arrays(model: mujoco.MjModel, data: mujoco.MjData) -> list[np.ndarray]:
    """Everything that differs between episodes and is not computed afresh in each substep.

    Fixtures' poses and the colours of sites, such as the stove's burner, live in the model.
    """
    in_model = [model.body_pos, model.body_quat, model.site_rgba]
    return [data.qpos, data.qvel, data.ctrl, data.qacc_warmstart, *in_model]


class SavedState:
    def __init__(self, model: mujoco.MjModel, data: mujoco.MjData) -> None:
        self._pairs = [(live, live.copy()) for live in changing_arrays(model, data)]

    def save(self) -> None:
        for live, saved in self._pairs:
            saved[:] = live

    def restore(self) -> None:
        for live, saved in self._pairs:
            live[:] = saved
