"""robosuite's OSC_POSE controller and Panda gripper, compiled together with the substep loop.

robosuite runs MuJoCo's forward pass three times a substep. Here the controller reads the first half
of the one pass that is needed, and writes its torques before the second.
"""

import math
from typing import NamedTuple

import numpy as np
from numba import njit

from orch_common.values import Vector
from orch_sim.physics import native

JOINTS = 7
_METRES_PER_UNIT = 0.05
_RADIANS_PER_UNIT = 0.5
_STIFFNESS = 150.0
_POSTURE_STIFFNESS = 10.0
_GRIPPER_RATE = 0.01  # of half its range, each substep
_SMALLEST_PIVOT = 1e-15


class Plant(NamedTuple):
    """A model, its data, and views of the arrays that the controller touches."""

    model: int
    data: int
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
def run(plant: Plant, targets: Targets, action: Vector, substeps: int, aim: bool) -> None:
    """`aim` starts a new action; without it, the arm goes on towards the targets that it has."""
    for substep in range(substeps):
        native.mj_step1(plant.model, plant.data)
        if aim and substep == 0:
            _aim(plant, targets, action)
        _actuate(plant, targets, _torques(plant, targets), action[6])
        native.mj_step2(plant.model, plant.data)


@njit(cache=True)
def run_first_substep(plant: Plant, targets: Targets, action: Vector) -> None:
    """After a reset robosuite acts on readings from before the start state was loaded.

    By those the arm is at rest and on target, so it gets only the torques that cancel gravity.
    """
    native.mj_step1(plant.model, plant.data)
    _actuate(plant, targets, plant.bias[:JOINTS], action[6])
    native.mj_step2(plant.model, plant.data)


@njit(cache=True)
def _actuate(plant: Plant, targets: Targets, torques: Vector, gripper: float) -> None:
    limits = plant.ctrl_range
    for joint in range(JOINTS):
        plant.ctrl[joint] = min(max(torques[joint], limits[joint, 0]), limits[joint, 1])
    targets.grip[0] = _clip(targets.grip[0] + _GRIPPER_RATE * np.sign(gripper))
    for finger, side in ((JOINTS, -1.0), (JOINTS + 1, 1.0)):
        low, high = limits[finger, 0], limits[finger, 1]
        plant.ctrl[finger] = 0.5 * (high + low) + 0.5 * (high - low) * side * targets.grip[0]


@njit(cache=True)
def _aim(plant: Plant, targets: Targets, action: Vector) -> None:
    turn = np.empty(3)
    for axis in range(3):
        targets.position[axis] = plant.hand_position[axis] + _clip(action[axis]) * _METRES_PER_UNIT
        turn[axis] = _clip(action[3 + axis]) * _RADIANS_PER_UNIT
    # An action with no turn at all keeps the old target rather than the present rotation.
    if turn[0] != 0 or turn[1] != 0 or turn[2] != 0:
        change = rotation_matrix(turn)
        for row in range(3):
            for column in range(3):
                targets.rotation[row, column] = _dot(change[row], plant.hand_rotation[:, column])


@njit(cache=True)
def rotation_matrix(turn: Vector) -> Vector:
    """Of an axis-angle vector, rounded to single precision wherever robosuite's is."""
    angle = math.sqrt(_dot(turn, turn))
    quaternion = np.zeros(4, np.float32)
    quaternion[0] = math.cos(angle / 2)
    for axis in range(3 if angle else 0):
        quaternion[1 + axis] = turn[axis] / angle * math.sin(angle / 2)
    scale = math.sqrt(2.0 / np.float32(_dot(quaternion, quaternion)))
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


@njit(cache=True)
def _torques(plant: Plant, targets: Targets) -> Vector:
    """Drive the hand to its target, and the arm to its posture without disturbing the hand."""
    jacobian, mass = _hand_jacobian(plant), _mass_matrix(plant)
    mobility = _mobility(jacobian, mass)
    wanted = _hand_acceleration(plant, targets, jacobian)
    # robosuite solves for force and torque apart.
    force = _solve(_factor(mobility, 0, 3), wanted[:3])
    torque = _solve(_factor(mobility, 3, 6), wanted[3:])
    posture = np.empty(JOINTS)
    for joint in range(JOINTS):
        error = targets.posture[joint] - plant.qpos[joint]
        posture[joint] = _spring(_POSTURE_STIFFNESS, error, plant.qvel[joint])
    wrench = _solve(_factor(mobility, 0, 6), _apply(jacobian, posture))
    for axis in range(3):
        wrench[axis] = force[axis] - wrench[axis]
        wrench[3 + axis] = torque[axis] - wrench[3 + axis]
    torques: Vector = _apply(mass, posture)
    for joint in range(JOINTS):
        torques[joint] += _dot(wrench, jacobian[:, joint]) + plant.bias[joint]
    return torques


@njit(cache=True)
def _hand_acceleration(plant: Plant, targets: Targets, jacobian: Vector) -> Vector:
    now, goal = plant.hand_rotation, targets.rotation
    velocity = _apply(jacobian, plant.qvel[:JOINTS])
    wanted = np.empty(6)
    for i, j, k in ((0, 1, 2), (1, 2, 0), (2, 0, 1)):
        wanted[i] = _spring(_STIFFNESS, targets.position[i] - plant.hand_position[i], velocity[i])
        twist = 0.5 * (_dot(now[j], goal[k]) - _dot(now[k], goal[j]))
        wanted[3 + i] = _spring(_STIFFNESS, twist, velocity[3 + i])
    return wanted


@njit(cache=True)
def _hand_jacobian(plant: Plant) -> Vector:
    """Six rows, linear then angular. The arm's joints are the first columns."""
    jacobian = np.empty((6, len(plant.qvel)))
    linear, angular = jacobian.ctypes.data, jacobian[3:].ctypes.data
    native.mj_jac_site(plant.model, plant.data, linear, angular, plant.hand_site)
    return jacobian


@njit(cache=True)
def _mass_matrix(plant: Plant) -> Vector:
    """MuJoCo stores a chain's rows one after another, each from its diagonal leftwards."""
    mass = np.empty((JOINTS, JOINTS))
    for row in range(JOINTS):
        for column in range(row + 1):
            stored = plant.inertia[row * (row + 1) // 2 + row - column]
            mass[row, column] = mass[column, row] = stored
    return mass


@njit(cache=True)
def _mobility(jacobian: Vector, mass: Vector) -> Vector:
    """How the hand accelerates under a wrench: J M^-1 J^T."""
    factor = _factor(mass, 0, JOINTS)
    mobility = np.empty((6, 6))
    for row in range(6):
        response = _solve(factor, jacobian[row, :JOINTS])
        for column in range(6):
            mobility[row, column] = _dot(response, jacobian[column])
    return mobility


@njit(cache=True)
def _factor(matrix: Vector, start: int, stop: int) -> Vector:
    """The Cholesky factor of a block on the diagonal."""
    factor = matrix[start:stop, start:stop].copy()
    native.chol_factor(factor.ctypes.data, len(factor), _SMALLEST_PIVOT)
    return factor


@njit(cache=True)
def _solve(factor: Vector, vector: Vector) -> Vector:
    solution = vector.copy()
    native.chol_solve(solution.ctypes.data, factor.ctypes.data, solution.ctypes.data, len(factor))
    return solution


@njit(cache=True)
def _apply(matrix: Vector, vector: Vector) -> Vector:
    product = np.empty(len(matrix))
    for row in range(len(matrix)):
        product[row] = _dot(vector, matrix[row])
    return product


@njit(cache=True)
def _dot(first: Vector, second: Vector) -> float:
    """Over the length of `first`. numba's own would load SciPy's BLAS, which is slow to start."""
    total = 0.0
    for index in range(len(first)):
        total += first[index] * second[index]
    return total


@njit(cache=True)
def _spring(stiffness: float, error: float, velocity: float) -> float:
    """Critically damped."""
    return stiffness * error - 2 * math.sqrt(stiffness) * velocity


@njit(cache=True)
def _clip(value: float) -> float:
    return min(max(value, -1.0), 1.0)
