"""The constraints that MuJoCo has found in a substep, as its Newton solver prices them.

A row's `error` is its acceleration less the one that it asks for. Its cost is made of pieces, and a
`zone` says which piece an error falls in.
"""

import math
from typing import Any, NamedTuple

import mujoco
import numpy as np
from numpy.typing import NDArray

from orch_common.values import Vector
from orch_sim.physics import algebra, native
from orch_sim.physics.algebra import Indices, index
from orch_sim.physics.native import inlined, inner

Zones = NDArray[np.int8]
# No cost; a spring's; dry friction slipping either way; and a contact that slides, or nearly.
SLACK, HELD, SLIPS_BACK, SLIPS_ON, SLIDES = range(5)

_EQUALITY = int(mujoco.mjtConstraint.mjCNSTR_EQUALITY)
_LAST_FRICTION = int(mujoco.mjtConstraint.mjCNSTR_FRICTION_TENDON)
_ELLIPTIC = int(mujoco.mjtConstraint.mjCNSTR_CONTACT_ELLIPTIC)
# MuJoCo finds a contact's zone in two ways, which can disagree this near to an edge.
_MARGIN = 1e-6


class Constraints(NamedTuple):
    """Views of MuJoCo's arrays, which last until its next substep."""

    kinds: NDArray[np.int32]
    contact_ids: NDArray[np.int32]
    contacts: NDArray[np.void]
    jacobian: Vector
    spans: Indices
    wanted: Vector
    stiffness: Vector
    softness: Vector
    dry_friction: Vector


@inner
def read(data: Any, dofs: int, readable: bool) -> Constraints:
    """`data` is a `native.DATA` record. If it is not `readable`, no rows are given."""
    rows = np.int64(data.nefc if readable else 0)
    jacobian = native.array_at(data.efc_J, (rows, dofs), np.float64)
    return Constraints(
        native.array_at(data.efc_type, rows, np.int32),
        native.array_at(data.efc_id, rows, np.int32),
        native.array_at(data.contact, data.ncon, native.CONTACT),
        jacobian,
        algebra.find_spans(jacobian),
        native.array_at(data.efc_aref, rows, np.float64),
        native.array_at(data.efc_D, rows, np.float64),
        native.array_at(data.efc_R, rows, np.float64),
        native.array_at(data.efc_frictionloss, rows, np.float64),
    )


@inner
def errors_at(rows: Constraints, acceleration: Vector) -> Vector:
    errors: Vector = algebra.multiply(rows.jacobian, rows.spans, acceleration)
    for row in range(len(errors)):
        errors[row] -= rows.wanted[row]
    return errors


@inner
def zones_of(rows: Constraints, errors: Vector) -> tuple[Zones, bool]:
    """Also whether any contact slides."""
    zones, any_slide, row = np.empty(len(errors), np.int8), False, 0
    while row < len(errors):
        kind, error, size = rows.kinds[index(row)], errors[index(row)], 1
        if kind == _ELLIPTIC:
            contact = rows.contacts[rows.contact_ids[index(row)]]
            zone, size = _cone_zone(contact, errors, row), contact.dim
            any_slide |= zone == SLIDES
        elif kind > _LAST_FRICTION:
            zone = HELD if error < 0 else SLACK
        else:
            grip = rows.softness[row] * rows.dry_friction[row]
            held = kind == _EQUALITY or -grip < error < grip
            zone = HELD if held else SLIPS_BACK if error <= -grip else SLIPS_ON
        for _ in range(size):
            zones[index(row)] = zone
            row += 1
    return zones, any_slide


@inlined
def _cone_zone(contact: Any, errors: Vector, row: int) -> int:
    normal, across = _in_round_cone(contact, errors, row)
    if normal > contact.mu * across * (1 + _MARGIN):
        return SLACK
    return HELD if contact.mu * normal + across * (1 + _MARGIN) < 0 else SLIDES


@inlined
def _in_round_cone(contact: Any, errors: Vector, row: int) -> tuple[float, float]:
    """A contact's error along its normal and across it, scaled by its friction."""
    squares = 0.0
    for axis in range(1, contact.dim):
        scaled = errors[index(row + axis)] * contact.friction[index(axis - 1)]
        squares += scaled * scaled
    return errors[index(row)] * contact.mu, math.sqrt(squares)


@inner
def push(rows: Constraints, errors: Vector, zones: Zones, joint_forces: Vector) -> None:
    """Fills in the force on each degree of freedom. No contact may slide."""
    forces = np.zeros(len(errors))
    for row, zone in enumerate(zones):
        if zone == HELD:
            forces[row] = -rows.stiffness[row] * errors[row]
        elif zone != SLACK:
            forces[row] = rows.dry_friction[row] * (1 if zone == SLIPS_BACK else -1)
    algebra.multiply_transposed(rows.jacobian, rows.spans, forces, joint_forces)


@inner
def add_costs(
    rows: Constraints,
    errors: Vector,
    slopes: Vector,
    zones: Zones,
    parabola: tuple[float, float, float],
) -> tuple[float, float, float]:
    """Adds to `parabola` the cost of errors + t x slopes, as its terms in 1, t and t squared.

    It holds while no zone changes, and leaves out the contacts that slide.
    """
    (constant, linear, square), row = parabola, 0
    while row < len(errors):
        zone, stop = zones[index(row)], row + 1
        if rows.kinds[index(row)] == _ELLIPTIC:
            stop = row + rows.contacts[rows.contact_ids[index(row)]].dim
        if zone == HELD:
            a = b = c = 0.0  # MuJoCo sums a contact's rows first
            for at in range(row, stop):
                error, slope, stiffness = (
                    errors[index(at)],
                    slopes[index(at)],
                    rows.stiffness[index(at)],
                )
                a += error * (stiffness * error)
                b += slope * (stiffness * error)
                c += slope * stiffness * slope
            constant, linear, square = constant + a / 2, linear + b, square + c / 2
        elif zone in (SLIPS_BACK, SLIPS_ON):
            force, sign = rows.dry_friction[row], -1 if zone == SLIPS_BACK else 1
            constant += force * (sign * errors[row] - rows.softness[row] * force / 2)
            linear += sign * force * slopes[row]
        row = stop
    return constant, linear, square


@inner
def cost(rows: Constraints, errors: Vector) -> float:
    """Close to MuJoCo's, but not to the last bit."""
    zones, row = zones_of(rows, errors)[0], 0
    total: float = add_costs(rows, errors, errors, zones, (0.0, 0.0, 0.0))[0]
    while row < len(errors):
        if zones[row] != SLIDES:
            row += 1
            continue
        contact = rows.contacts[rows.contact_ids[row]]
        (normal, across), mu = _in_round_cone(contact, errors, row), contact.mu
        outside = normal - mu * across
        total += rows.stiffness[row] * outside * outside / (2 * mu * mu * (1 + mu * mu))
        row += contact.dim
    return total
