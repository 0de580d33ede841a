"""A policy that grabs blindly at the middle of the table: `orch serve grab:Grab`."""

import numpy as np
from numpy.typing import NDArray

from orch_common import panda
from orch_common.adapter import PolicyInput


class Grab:
    action_spec = panda.ACTION
    state_spec = panda.STATE
    deterministic = True

    def __init__(self, gain: float = 10.0) -> None:
        self.gain = gain  # load your model here

    def act_batch(self, batch: list[PolicyInput]) -> NDArray[np.float64]:
        hands = np.array([each.state[:3] for each in batch])
        steps = np.array([each.step for each in batch])
        targets = [(0, 0, 0.82 if step < 60 else 1.0) for step in steps]  # metres
        actions = np.zeros((len(batch), 7))
        actions[:, :3] = np.clip(self.gain * (targets - hands), -1, 1)
        actions[:, 6] = np.where(steps < 45, -1, 1)  # open, then closed
        return actions
