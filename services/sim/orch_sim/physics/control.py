"""robosuite's OSC_POSE controller and Panda gripper, compiled together with the substep loop.

robosuite runs MuJoCo's whole forward pass three times a substep. Here kinematics and collisions are
computed once, and only the constraint solver is repeated.

Every result equals robosuite's to the last bit, so the order of operations here matters. In a grasp
a difference of one bit can grow until it changes the step at which the episode ends.
"""

import inspect
import math
from typing import NamedTuple

import numpy as np
from numba import njit

from orch_common.values import Vector
from orch_sim import libraries
from orch_sim.physics import native, solver
from orch_sim.physics.native import inner
from orch_sim.physics.solver import Solver

JOINTS = 7
_METRES_PER_UNIT = 0.05
_RADIANS_PER_UNIT = 0.5
_STIFFNESS = 150.0
_GRIPPER_RATE = 0.01  # of half its range, each substep
# A substep goes on towards the targets that the arm has, or aims for a new action's. After a reset
# robosuite acts on stale readings, by which the arm is on target, and only cancels gravity.
GO_ON, AIM, AFTER_RESET = range(3)

_opspace_matrices, _nullspace_torques, _orientation_error = (
    inner(inspect.unwrap(getattr(libraries.robosuite().utils.control_utils, name)))
    for name in ("opspace_matrices", "nullspace_torques", "orientation_error")
)


class Plant(NamedTuple):
    """A model, its data, and views of the arrays that the controller touches."""

    model: int
    data: int
    solver: Solver
    hand_site: int
    hand_position: Vector
    hand_rotation: Vector
    qpos: Vector
    qvel: Vector
    inertia: Vector
    bias: Vector
    ctrl: Vector
    ctrl_range: Vector


class Targets(NamedTuple):
    """All that the controller remembers. It belongs to an episode, and is changed in place."""

    position: Vector
    rotation: Vector
    posture: Vector
    grip: Vector  # one number, from -1 (open) to 1


@njit(cache=True, nogil=True)
def run(plant: Plant, targets: Targets, action: Vector, substeps: int, opening: int) -> None:
    """`opening` says what the first of the substeps does."""
    for substep in range(substeps):
        kind = GO_ON if substep else opening
        native.mj_step1(plant.model, plant.data)
        problem = solver.pose(plant.solver)
        # All that robosuite's forward passes leave behind is the solver's first guess.
        solver.accelerate(plant.solver, problem, 1 if kind == AFTER_RESET else 2)
        if kind == AIM:
            _aim(plant, targets, action)
        torques = plant.bias if kind == AFTER_RESET else _torques(plant, targets)
        _actuate(plant, targets, torques, action[6])
        # The rest is `mj_step2`, without sensors.
        solver.accelerate(plant.solver, problem, np.int64(1))
        native.mj_check_acc(plant.model, plant.data)
        native.mj_euler(plant.model, plant.data)


@inner
def _actuate(plant: Plant, targets: Targets, torques: Vector, gripper: float) -> None:
    limits = plant.ctrl_range
    for joint in range(JOINTS):
        plant.ctrl[joint] = min(max(torques[joint], limits[joint, 0]), limits[joint, 1])
    targets.grip[0] = _clip(targets.grip[0] + _GRIPPER_RATE * np.sign(gripper))
    for finger, side in ((JOINTS, -1.0), (JOINTS + 1, 1.0)):
        low, high = limits[finger, 0], limits[finger, 1]
        plant.ctrl[finger] = 0.5 * (high + low) + 0.5 * (high - low) * side * targets.grip[0]


@inner
def _aim(plant: Plant, targets: Targets, action: Vector) -> None:
    turn = np.empty(3)
    for axis in range(3):
        targets.position[axis] = plant.hand_position[axis] + _clip(action[axis]) * _METRES_PER_UNIT
        turn[axis] = _clip(action[3 + axis]) * _RADIANS_PER_UNIT
    # An action with no turn at all keeps the old target rather than the present rotation.
    if turn[0] != 0 or turn[1] != 0 or turn[2] != 0:
        np.dot(_rotation_matrix(turn), plant.hand_rotation, targets.rotation)


@inner
def _rotation_matrix(turn: Vector) -> Vector:
    """Of an axis-angle vector, rounded to single precision wherever robosuite's is."""
    angle = math.sqrt(np.dot(turn, turn))
    quaternion = np.zeros(4, np.float32)
    quaternion[0] = math.cos(angle / 2)
    for axis in range(3 if angle else 0):
        quaternion[1 + axis] = turn[axis] / angle * math.sin(angle / 2)
    scale = math.sqrt(2.0 / np.dot(quaternion, quaternion))
    for index in range(4):
        quaternion[index] *= scale
    w, vector = quaternion[0], quaternion[1:]
    matrix = np.empty((3, 3))
    for i, j, k in ((0, 1, 2), (1, 2, 0), (2, 0, 1)):
        first, second = vector[min(j, k)], vector[max(j, k)]
        matrix[i, i] = 1.0 - first * first - second * second
        matrix[i, j] = vector[i] * vector[j] - vector[k] * w
        matrix[j, i] = vector[i] * vector[j] + vector[k] * w
    return matrix


@inner
def _torques(plant: Plant, targets: Targets) -> Vector:
    """Drive the hand to its target, and the arm to its posture without disturbing the hand."""
    linear, angular = np.empty((3, len(plant.qvel))), np.empty((3, len(plant.qvel)))
    native.mj_jac_site(
        plant.model, plant.data, linear.ctypes.data, angular.ctypes.data, plant.hand_site
    )
    force, torque = np.dot(linear, plant.qvel), np.dot(angular, plant.qvel)
    twist = _orientation_error(targets.rotation, plant.hand_rotation)
    for axis in range(3):
        force[axis] = _spring(targets.position[axis] - plant.hand_position[axis], force[axis])
        torque[axis] = _spring(twist[axis], torque[axis])
    mass, jacobian = _mass_matrix(plant), _arm_columns((linear, angular))
    _, inertia, rotary_inertia, nullspace = _opspace_matrices(
        mass, jacobian, _arm_columns((linear,)), _arm_columns((angular,))
    )
    wrench = np.concatenate((np.dot(inertia, force), np.dot(rotary_inertia, torque)))
    torques: Vector = np.dot(jacobian.T, wrench) + plant.bias[:JOINTS]
    joints = plant.qpos[:JOINTS], plant.qvel[:JOINTS]
    torques += _nullspace_torques(mass, nullspace, targets.posture, *joints)
    return torques


@inner
def _arm_columns(parts: tuple[Vector, ...]) -> Vector:
    """Stacked, and column-major like robosuite's, since BLAS rounds by the layout."""
    stacked = np.empty((JOINTS, 3 * len(parts))).T
    for row in range(len(stacked)):
        for joint in range(JOINTS):
            stacked[row, joint] = parts[row // 3][row % 3, joint]
    return stacked


@inner
def _mass_matrix(plant: Plant) -> Vector:
    """MuJoCo stores a chain's rows one after another, each from its diagonal leftwards."""
    mass = np.empty((JOINTS, JOINTS)).T
    for row in range(JOINTS):
        for column in range(row + 1):
            stored = plant.inertia[row * (row + 1) // 2 + row - column]
            mass[row, column] = mass[column, row] = stored
    return mass


@inner
def _spring(error: float, velocity: float) -> float:
    """Critically damped."""
    return error * _STIFFNESS - velocity * (2 * math.sqrt(_STIFFNESS))


@inner
def _clip(value: float) -> float:
    return min(max(value, -1.0), 1.0)
