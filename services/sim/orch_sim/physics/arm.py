"""One control step of the Panda arm, with robosuite's timing."""

import math
from typing import Any

import mujoco
import numpy as np

from orch_common.errors import FaultError
from orch_common.values import Vector
from orch_sim.physics import control
from orch_sim.physics.control import AFTER_RESET, AIM, GO_ON
from orch_sim.physics.solver import solver_of

SUBSTEP_S = 0.002
SUBSTEPS = 25
_FINGERS = slice(control.JOINTS, control.JOINTS + 2)
_UNSTABLE = slice(int(mujoco.mjtWarning.mjWARN_BADQPOS), int(mujoco.mjtWarning.mjWARN_BADCTRL) + 1)


def initial_targets(controller: Any) -> control.Targets:
    """From a robosuite controller that has just been reset."""
    held = (controller.goal_pos, controller.goal_ori, controller.initial_joint, [0.0])
    return control.Targets(*(np.array(each, np.float64) for each in held))


class Arm:
    """A step is `begin_step`, then `end_step`: robosuite reads its sensors between the two."""

    def __init__(self, model: mujoco.MjModel, data: mujoco.MjData) -> None:
        if model.joint(0).name != "robot0_joint1" or model.nu != control.JOINTS + 2:
            raise FaultError("The Panda arm must have the model's first joints and all its motors.")
        site = data.site("gripper0_grip_site")
        self._wrist_quaternion = data.body("robot0_right_hand").xquat
        self._data = data
        self._warnings = data.warning.number[_UNSTABLE]
        self._plant = control.Plant(
            model._address,
            data._address,
            solver_of(model, data),
            site.id,
            site.xpos,
            site.xmat.reshape(3, 3),
            data.qpos,
            data.qvel,
            data.qM,
            data.qfrc_bias,
            data.ctrl,
            model.actuator_ctrlrange,
        )

    def begin_step(self, targets: control.Targets, action: Vector, first: bool = False) -> Vector:
        """Returns the joint positions that cameras see now, which lag `qpos` by a substep."""
        control.run(self._plant, targets, action, SUBSTEPS - 2, AFTER_RESET if first else AIM)
        seen = self._plant.qpos.copy()
        control.run(self._plant, targets, action, 1, GO_ON)
        return seen

    def end_step(self, targets: control.Targets, action: Vector) -> None:
        control.run(self._plant, targets, action, 1, GO_ON)
        self._require_stable()

    def carry_on(self, targets: control.Targets, last_action: Vector, substeps: int) -> None:
        """Let time pass, with the hand and the gripper still heading where they were last sent."""
        control.run(self._plant, targets, last_action, substeps, GO_ON)
        self._require_stable()

    def state(self) -> Vector:
        """Hand position, axis-angle and fingers."""
        turn = axis_angle(self._wrist_quaternion)
        return np.concatenate([self._plant.hand_position, turn, self._plant.qpos[_FINGERS]])

    def _require_stable(self) -> None:
        # MuJoCo goes on from its default pose, where any verdict would be meaningless.
        if self._warnings.any():
            self._warnings[:] = 0
            raise FaultError("The simulation became unstable: MuJoCo met a huge or invalid number.")


def axis_angle(quaternion: Vector) -> Vector:
    """robosuite's form of a w-x-y-z quaternion. The angle runs past pi, as checkpoints expect."""
    w = min(max(float(quaternion[0]), -1.0), 1.0)
    sine = math.sqrt(1.0 - w * w)
    return quaternion[1:] * 2.0 * math.acos(w) / sine if sine else np.zeros(3)
