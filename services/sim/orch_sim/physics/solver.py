"""MuJoCo's answer for a substep's constraints, to the last bit, in less time.

Most of its solves are one Newton step, in which no constraint changes zone and no contact slides.
That step is taken here, skipping the zeros between objects that do not touch and sharing one
factorisation among a substep's three solves. Every other solve is left to MuJoCo.
"""

import math
import platform
from typing import Any, NamedTuple

import mujoco
import numpy as np

from orch_common.values import Vector
from orch_sim.physics import algebra, constraints, native
from orch_sim.physics.algebra import Indices, add_scaled, copy, equal, full_dot
from orch_sim.physics.constraints import HELD, SLIDES, Constraints, Zones
from orch_sim.physics.native import inner

# MuJoCo starts from the cheaper of two guesses. Nearer than this, it is left to choose.
_CLEARLY_CHEAPER = 0.999999


class Solver(NamedTuple):
    """A model, its data, and views of the arrays that a solve touches."""

    model: int
    data: int
    fields: Any  # the data as a `native.DATA` record
    shortcut: bool
    tolerance: float
    line_tolerance: float
    scale: float
    tree_starts: Indices
    guess: Vector
    acceleration: Vector
    joint_forces: Vector
    free_acceleration: Vector
    free_forces: Vector


class Problem(NamedTuple):
    """What the solves of one substep share. `factor` is the Hessian's, in the zones `factored`."""

    rows: Constraints
    factored: Zones
    factor: Vector
    starts: Indices


def solver_of(model: mujoco.MjModel, data: mujoco.MjData) -> Solver:
    return Solver(
        model._address,
        data._address,
        native.fields_of(data),
        _solves_as_assumed(model),
        model.opt.tolerance,
        model.opt.ls_tolerance,
        1 / (model.stat.meaninertia * model.nv),
        np.searchsorted(model.dof_treeid, model.dof_treeid).astype(np.uint32),
        data.qacc_warmstart,
        data.qacc,
        data.qfrc_constraint,
        data.qacc_smooth,
        data.qfrc_smooth,
    )


def _solves_as_assumed(model: mujoco.MjModel) -> bool:
    """Other processors fuse multiplications with additions, and so round differently."""
    return (
        (mujoco.mj_versionString(), platform.machine()) == (native.VERSION, "x86_64")
        and model.opt.solver == mujoco.mjtSolver.mjSOL_NEWTON
        and not (mujoco.mj_isSparse(model) or model.opt.noslip_iterations)
        and not model.opt.disableflags & mujoco.mjtDisableBit.mjDSBL_WARMSTART
    )


@inner
def pose(solver: Solver) -> Problem:
    """Call it after `mj_step1`."""
    dofs = len(solver.guess)
    rows = constraints.read(solver.fields[0], dofs, solver.shortcut)
    factored = np.full(len(rows.kinds), SLIDES, np.int8)
    return Problem(rows, factored, np.empty((dofs, dofs)), np.empty(dofs, np.uint32))


@inner
def accelerate(solver: Solver, problem: Problem, solves: int) -> None:
    """The forward pass from the motors on, but for the forces of single rows."""
    native.mj_fwd_actuation(solver.model, solver.data)
    native.mj_fwd_acceleration(solver.model, solver.data)
    rows = problem.rows
    free_cost = constraints.cost(rows, constraints.errors_at(rows, solver.free_acceleration))
    for _ in range(solves):
        if len(rows.kinds) and _one_step(solver, problem, free_cost):
            copy(solver.acceleration, solver.guess)
        else:
            native.mj_fwd_constraint(solver.model, solver.data)


@inner
def _one_step(solver: Solver, problem: Problem, free_cost: float) -> bool:
    """Whether MuJoCo would stop at the same answer."""
    rows = problem.rows
    copy(solver.guess, solver.acceleration)
    errors = constraints.errors_at(rows, solver.guess)
    zones, any_slide = constraints.zones_of(rows, errors)
    if any_slide:
        return False
    inertial = _times_mass(solver, solver.guess)
    direction = _downhill(solver, rows, errors, zones, inertial)
    _factorise(solver, problem, zones)
    algebra.solve(problem.factor, problem.starts, direction)
    length = math.sqrt(full_dot(direction, direction))

    slopes = algebra.multiply(rows.jacobian, rows.spans, direction)
    inertial_slopes = _times_mass(solver, direction)
    own = _inertial_cost(solver, direction, inertial, inertial_slopes)
    constant, linear, square = constraints.add_costs(rows, errors, slopes, zones, own)
    if not constant < _CLEARLY_CHEAPER * free_cost:
        return False
    if length < algebra.TINY:
        return True
    step = -linear / (2 * square)
    add_scaled(errors, slopes, step)
    if not equal(zones, constraints.zones_of(rows, errors)[0]):
        return False
    # At the answer already, a step can cost more by rounding alone, and then is not taken.
    if constant < step * step * square + step * linear + constant:
        step = 0.0
    flat = solver.tolerance * solver.line_tolerance * length / solver.scale
    if not abs(2 * step * square + linear) < flat:
        return False
    if step == 0:
        return True
    add_scaled(solver.acceleration, direction, step)
    add_scaled(inertial, inertial_slopes, step)
    left = _downhill(solver, rows, errors, zones, inertial)
    return bool(solver.scale * math.sqrt(full_dot(left, left)) < solver.tolerance)


@inner
def _downhill(
    solver: Solver, rows: Constraints, errors: Vector, zones: Zones, inertial: Vector
) -> Vector:
    """Against the cost's gradient. It leaves the constraints' forces in the data."""
    constraints.push(rows, errors, zones, solver.joint_forces)
    downhill = np.empty(len(inertial))
    for dof in range(len(inertial)):
        downhill[dof] = solver.joint_forces[dof] - (inertial[dof] - solver.free_forces[dof])
    return downhill


@inner
def _factorise(solver: Solver, problem: Problem, zones: Zones) -> None:
    if equal(zones, problem.factored):
        return
    rows, factor, starts = problem.rows, problem.factor, problem.starts
    copy(zones, problem.factored)
    copy(solver.tree_starts, starts)
    factor.fill(0)
    for row in range(len(zones)):
        if zones[row] == HELD:
            algebra.add_square(
                rows.jacobian[row], rows.spans[row], rows.stiffness[row], factor, starts
            )
    native.mj_add_m(solver.model, solver.data, factor.ctypes.data, 0, 0, 0)
    algebra.factorise(factor, starts)


@inner
def _inertial_cost(
    solver: Solver, direction: Vector, inertial: Vector, inertial_slopes: Vector
) -> tuple[float, float, float]:
    """Of leaving the unconstrained motion, as a parabola along `direction`."""
    constant = 0.0
    for dof, force in enumerate(inertial):
        extra = solver.guess[dof] - solver.free_acceleration[dof]
        constant += 0.5 * (force - solver.free_forces[dof]) * extra
    linear = full_dot(direction, inertial) - full_dot(solver.free_forces, direction)
    return constant, linear, 0.5 * full_dot(direction, inertial_slopes)


@inner
def _times_mass(solver: Solver, vector: Vector) -> Vector:
    product = np.empty(len(vector))
    native.mj_mul_m(solver.model, solver.data, product.ctypes.data, vector.ctypes.data)
    return product
